"""What the pipeline tells its listeners, and what it publishes for screens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from aptui.core.arrays import Floats
from aptui.core.learning.evaluation import Evaluation
from aptui.core.motion import Take
from aptui.core.recording.moves import Levels

if TYPE_CHECKING:
    from aptui.core.learning.recognition.recogniser import Belief
    from aptui.core.learning.timeline.episodes import Episode


@dataclass(frozen=True)
class TakeStarted:
    object: str
    time: float

    def to_json(self) -> dict[str, Any]:
        return {"event": "start", "object": self.object, "t": self.time}


@dataclass(frozen=True, eq=False)
class Sampled:
    """Where an object is, if it is seen. During a take and given a model, also what it seems to be doing."""

    object: str
    time: float
    position: Floats | None
    extras: Mapping[str, float]
    in_take: bool
    belief: "Belief | None"

    def to_json(self) -> dict[str, Any]:
        position = None if self.position is None else self.position.tolist()
        sample = {"event": "sample", "object": self.object, "t": self.time, "position": position}
        return sample | (self.belief.to_json() if self.belief else {})


@dataclass(frozen=True, eq=False)
class TakeFinished:
    """A refined take, already on disk if `stored`. `aside` says why it is not to be used.

    `replaces` has the ids of earlier takes that turned out to be parts of this one, or to be a return trip.
    """

    take: Take
    stored: bool
    aside: str
    evaluation: Evaluation | None
    replaces: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        start, end = self.take.times[[0, -1]].tolist()
        take = {"event": "take", "object": self.take.object, "t": end, "start": start, "id": self.take.id}
        verdict = self.evaluation.to_json() if self.evaluation else {}
        return verdict | take | {"stored": self.stored, "aside": self.aside or None, "replaces": list(self.replaces)}


@dataclass(frozen=True)
class TakeDropped:
    """What began as a take was discarded, or came to nothing."""

    object: str
    time: float

    def to_json(self) -> dict[str, Any]:
        return {"event": "dropped", "object": self.object, "t": self.time}


@dataclass(frozen=True, eq=False)
class EpisodeSettled:
    """An action or an unknown stretch in the timeline of an object's uncut motion."""

    object: str
    episode: "Episode"

    def to_json(self) -> dict[str, Any]:
        return {"event": "episode", "object": self.object, "t": self.episode.end} | self.episode.to_json()


@dataclass(frozen=True)
class Trouble:
    """Something that the user must put right, such as a bumped camera or a full disk. The pipeline goes on."""

    message: str

    def to_json(self) -> dict[str, Any]:
        return {"event": "trouble", "message": self.message}


Event = TakeStarted | Sampled | TakeFinished | TakeDropped | EpisodeSettled | Trouble


@dataclass(frozen=True, eq=False)
class ObjectState:
    """An object as last known. `recent` has the last minute's samples, on the same clock as `recording_since`."""

    position: Floats | None
    recent: Take
    levels: Levels
    recording_since: float | None
    belief: "Belief | None"
