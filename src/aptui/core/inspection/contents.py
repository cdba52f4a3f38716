"""What a video, rig, table, model or project holds, and what is wrong with it."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from aptui.core.capture.images import image_files
from aptui.core.capture.sources import SourceSettings, open_source
from aptui.core.cleaning import usable_takes
from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath
from aptui.core.formats.rigs.documents import SUFFIXES
from aptui.core.formats.rigs.files import find_rig, read_rig
from aptui.core.geometry.matching import match_rig
from aptui.core.inspection.cameras import inspect_rig, inspect_source
from aptui.core.inspection.report import Inspection, logged_warnings
from aptui.core.motion import LONGEST_FILLED_GAP, Take
from aptui.core.progress import Progress, silent
from aptui.core.project.folder import SETTINGS_FILE, Project, is_project
from aptui.core.text import counted
from aptui.core.vision.object_files import read_object

if TYPE_CHECKING:
    from aptui.core.learning.model import Model

_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".trc", ".dat", ".tum", ".xlsx", ".xls", ".h5", ".gz")


def inspect(location: AnyPath, progress: Progress = silent, **reading: Any) -> Inspection:
    """Inspect whatever is there. What cannot be read at all raises AptuiError. `reading` is as for `read_takes`."""
    with logged_warnings() as warnings:
        found = _inspect(os.fspath(location) or ".", progress, reading)
    return replace(found, problems=list(dict.fromkeys(warnings + found.problems)))


def _inspect(location: str, progress: Progress, reading: dict[str, Any]) -> Inspection:
    path = Path(location)
    suffix, is_folder = path.suffix.lower(), os.path.isdir(path)  # noqa: PTH112 - Path.is_dir raises on a long URL
    if SourceSettings(location=location).live and not is_folder:
        return _inspect_source(location, progress)
    if is_project(path) or path.name == SETTINGS_FILE or (suffix == ".sqlite" and is_project(path.parent)):
        return _inspect_project(Project.open(path if is_folder else path.parent))
    if suffix == ".json" and not is_folder:
        return _inspect_json(path)
    if suffix == ".toml" and not is_folder:
        with suppress(AptuiError):  # any other such file is a rig, or is told that it is none
            thing = read_object(path)
            return Inspection("object", {"name": thing.name, "cameras": len(thing.appearances)})
    if suffix in SUFFIXES and suffix not in _TABLE_SUFFIXES and not is_folder:
        return inspect_rig(read_rig(path))
    if (is_folder or suffix == ".gz" or path.name.lower().endswith("ost.txt")) and (rig := find_rig(path)):
        return inspect_rig(rig)
    if image_files(path) if is_folder else suffix not in _TABLE_SUFFIXES:
        return _inspect_source(location, progress)

    from aptui.core.formats.reading.motions import NoTimes
    from aptui.core.formats.takes import read_takes

    every_point: dict[str, Any] = reading | {"point": reading.get("point") or "all"}
    try:
        return _inspect_takes(read_takes(path, progress=progress, **every_point))
    except NoTimes as untimed:
        every_point["fps"] = 1
        found = _inspect_takes(read_takes(path, progress=progress, **every_point), "frames")
        return replace(found, facts={**found.facts, "rate": None}, problems=[str(untimed), *found.problems])


def _inspect_source(location: str, progress: Progress) -> Inspection:
    with closing(open_source(location)) as source:
        return inspect_source(source, progress)


def _inspect_json(path: Path) -> Inspection:
    """A model, unless it is one of the few calibrations that are saved as JSON."""
    from aptui.core.learning.model import Model

    try:
        return _inspect_model(Model.load(path))
    except AptuiError as not_a_model:
        try:
            rig = find_rig(path)
        except AptuiError:
            rig = None
        if rig is None:
            raise not_a_model from None
        return inspect_rig(rig)


def _inspect_takes(takes: Sequence[Take], time_unit: str = "seconds") -> Inspection:
    usable = usable_takes(takes)
    units = sorted({take.unit for take in takes})
    facts: dict[str, object] = {
        "takes": len(takes),
        "samples": sum(map(len, takes)),
        "dimensions": max((take.dimensions for take in takes), default=None),
        "unit": ", ".join(filter(None, units)) or None,
        "objects": sorted({take.object for take in takes} - {""}),
        "columns": sorted({name for take in takes for name in take.extras}),
    }
    problems = []
    if usable:
        steps = np.concatenate([np.diff(take.times) for take in usable])
        facts["rate"] = float(1 / np.median(steps))
        if gaps := int((steps > max(LONGEST_FILLED_GAP, 3 * np.median(steps))).sum()):
            problems.append(f"There {'is' if gaps == 1 else 'are'} {counted(gaps, 'long gap')} inside takes.")
    if len(set(units) - {""}) > 1 or len({take.dimensions for take in takes}) > 1:
        problems.append("The takes differ in unit or in dimensions, so they cannot be learned together.")
    durations: dict[str, list[float]] = {}
    for take in usable:
        durations.setdefault(take.label, []).append(take.duration)
    parts = [
        {"label": label, "takes": len(seconds), f"median_{time_unit}": float(np.median(seconds))}
        for label, seconds in sorted(durations.items())
    ]
    return Inspection("table", facts, parts, problems)


def _inspect_model(model: "Model") -> Inspection:
    facts = {
        "takes": model.takes,
        "states": len(model.states),
        "primitives": len(model.grammar.primitives),
        "routes": len(model.routes),
        "space": model.space,
        "partial": model.partial,
        "dimensions": model.dimensions,
        "unit": model.unit or None,
        "object": model.object or None,
        "named_actions": model.namer is not None,
    } | ({"relative_to": model.relative_to} if model.relative_to else {})
    parts = [{"primitive": p.name, "states": len(p.states), "passes": p.count} for p in model.grammar.primitives]
    problems = []
    if model.outliers:
        problems.append(f"It set aside {counted(len(model.outliers), 'take')} that fitted no other.")
    if single := sum(route.count == 1 for route in model.routes):
        problems.append(f"It learned {counted(single, 'route')} from a single take. More would show how they vary.")
    return Inspection("model", facts, parts, problems)


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    """One broken part of a project must not hide the others."""
    try:
        yield
    except AptuiError as error:
        problems.append(str(error))


def _inspect_project(project: Project) -> Inspection:
    """Cameras and streams are not opened, since the app may be using them."""
    from aptui.core.learning.model import Model

    facts: dict[str, object] = {}
    problems: list[str] = []
    rig, units = None, {}
    with _noting(problems):
        if rig := project.rig:
            found = inspect_rig(rig)
            facts |= found.facts
            problems += [f"{project.rig_path.name}: {problem}" for problem in found.problems]
            units["the rig"] = {rig.unit}
    with _noting(problems), ExitStack() as stack:
        settings = project.settings
        facts |= {"sources": len(settings.sources), "objects": [thing.name for thing in settings.objects]}
        problems += [
            f"The object {thing.name} lacks a sample for some camera. Add one on the Objects screen."
            for thing in settings.objects
            if len(thing.appearances) < len(settings.sources)
        ]
        if len(settings.sources) > 1 and not project.rig_path.exists():
            problems.append(f"The cameras are not calibrated. Run `aptui calibrate {project.folder}`.")
        recordings = [stack.enter_context(closing(project.open_source(s))) for s in settings.sources if not s.live]
        if rig and recordings and len(recordings) == len(settings.sources):
            match_rig(rig, recordings)
    with _noting(problems), closing(project.takes):
        entries = project.takes.entries()
        facts["takes"] = len(entries)
        facts |= {f"takes_{use}": count for use, count in Counter(entry.use for entry in entries).items()}
        units["the takes"] = {entry.take.unit for entry in entries}
    with _noting(problems):
        if project.model_path.exists():
            model = Model.load(project.model_path)
            facts |= {"model_takes": model.takes, "primitives": len(model.grammar.primitives)}
            units["the model"] = {model.unit}
    stated = {owner: sorted(names - {""}) for owner, names in units.items() if names - {""}}
    if len({name for names in stated.values() for name in names}) > 1:
        listed = "; ".join(f"{', '.join(names)} in {owner}" for owner, names in stated.items())
        problems.append(f"Units differ: {listed}. Record or learn again in one unit.")
    return Inspection("project", facts, (), problems)
