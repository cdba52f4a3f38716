from .core.capture.devices import list_cameras
from .core.capture.frame import Frame, Source
from .core.capture.settings import SourceSettings
from .core.capture.sources import frame_at, open_source
from .core.errors import AptuiError, Cancelled
from .core.formats.figures.graph import plot_grammar
from .core.formats.figures.matrices import plot_confusion, plot_transitions
from .core.formats.figures.takes import plot_takes
from .core.formats.graphs import grammar_graph, state_graph, write_graph
from .core.formats.results import write_routes, write_segments, write_verdicts
from .core.formats.rigs.files import read_rig, write_rig
from .core.formats.takes import read_takes, write_takes
from .core.formats.tracks import read_tracks, write_tracks
from .core.geometry.boards.board import Board, parse_board
from .core.geometry.calibration.solving import calibrate
from .core.geometry.ground import ground_rig, to_ground
from .core.geometry.rig import Camera, Rig
from .core.geometry.world import world_from_points, world_from_sources
from .core.inspection.contents import inspect
from .core.learning.building import build_model
from .core.learning.encoding import Encoding
from .core.learning.evaluation import Evaluation, confusion
from .core.learning.generation.motions import generate
from .core.learning.generation.planning import plan
from .core.learning.grammar import Grammar, Primitive
from .core.learning.hmm.algorithms import HMM, baum_welch
from .core.learning.learner import Learner, LearnerSettings, learn
from .core.learning.model import Model
from .core.learning.recognition.recogniser import Belief, Recogniser
from .core.learning.states import StateGraph
from .core.learning.thesis.learner import valid_as_published
from .core.learning.timeline.episodes import Episode, timeline
from .core.learning.timeline.stream import TimelineStream
from .core.live.watching import watch
from .core.motion import Take, Track
from .core.project.folder import Project
from .core.recording.editing import join, split, trim
from .core.recording.recorder import Recording, record
from .core.recording.settings import RecorderSettings, Zone
from .core.session import Session
from .core.tracking.causal.tracker import CameraTracker
from .core.tracking.offline import track
from .core.tracking.overlay import write_overlay
from .core.tracking.refinement.refine import Refinement
from .core.vision.object_files import read_object, write_object
from .core.vision.objects import Box, ColouredObject, ViewSettings, add_sample, learn_object
from .sim.activity import simulate_activity
from .sim.board import BoardSimulation
from .sim.demo import run_demo
from .sim.faults import Faults
from .sim.scoring import score_track
from .sim.simulation import Simulation
from .sim.takes import simulate_takes

__all__ = [
    "HMM",
    "AptuiError",
    "Belief",
    "Board",
    "BoardSimulation",
    "Box",
    "Camera",
    "CameraTracker",
    "Cancelled",
    "ColouredObject",
    "Encoding",
    "Episode",
    "Evaluation",
    "Faults",
    "Frame",
    "Grammar",
    "Learner",
    "LearnerSettings",
    "Model",
    "Primitive",
    "Project",
    "Recogniser",
    "RecorderSettings",
    "Recording",
    "Refinement",
    "Rig",
    "Session",
    "Simulation",
    "Source",
    "SourceSettings",
    "StateGraph",
    "Take",
    "TimelineStream",
    "Track",
    "ViewSettings",
    "Zone",
    "add_sample",
    "baum_welch",
    "build_model",
    "calibrate",
    "confusion",
    "frame_at",
    "generate",
    "grammar_graph",
    "ground_rig",
    "inspect",
    "join",
    "learn",
    "learn_object",
    "list_cameras",
    "open_source",
    "parse_board",
    "plan",
    "plot_confusion",
    "plot_grammar",
    "plot_takes",
    "plot_transitions",
    "read_object",
    "read_rig",
    "read_takes",
    "read_tracks",
    "record",
    "run_demo",
    "score_track",
    "simulate_activity",
    "simulate_takes",
    "split",
    "state_graph",
    "timeline",
    "to_ground",
    "track",
    "trim",
    "valid_as_published",
    "watch",
    "world_from_points",
    "world_from_sources",
    "write_graph",
    "write_object",
    "write_overlay",
    "write_rig",
    "write_routes",
    "write_segments",
    "write_takes",
    "write_tracks",
    "write_verdicts",
]
