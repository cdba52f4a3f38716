"""Finding what a command reads. A project folder stands for its files."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.learning.model import Model
    from aptui.core.motion import Take
    from aptui.core.project.folder import Project


def takes_from(paths: Sequence[Path], use: Literal["train", "test", "all"] = "all", **reading: Any) -> list["Take"]:
    """The takes of files, folders and projects. If two inputs share an id, every id gets its input's name in front.

    Of a project, `use` picks the takes marked so; if none is marked for testing, "test" gives them all.
    """
    from collections import Counter
    from dataclasses import replace

    from aptui.core.formats.takes import read_takes
    from aptui.core.project.folder import Project, is_project

    found = []
    for path in paths:
        if not is_project(path):
            found.append(read_takes(path, **reading))
            continue
        store = Project.open(path).takes
        found.append((store.takes() if use == "all" else store.takes(use)) or (store.takes() if use == "test" else []))
        store.close()
        if not found[-1]:
            raise AptuiError(f"The project {path} has no takes to use. Record some with 'aptui record {path}'.")
    if max(Counter(name for takes in found for name in {take.id for take in takes}).values(), default=0) <= 1:
        return [take for takes in found for take in takes]
    names = [path.stem for path in paths] if len({path.stem for path in paths}) == len(paths) else list(map(str, paths))
    return [replace(take, id=f"{name}:{take.id}") for name, takes in zip(names, found, strict=True) for take in takes]


def model_path(path: Path) -> Path:
    """The path itself, or a project's model file."""
    from aptui.core.project.folder import Project, is_project

    return Project.open(path).model_path if is_project(path) else path


def model_from(path: Path) -> "Model":
    from aptui.core.learning.model import Model

    file = model_path(path)
    if file != path and not file.exists():
        raise AptuiError(f"The project {path} has no model yet. Learn one with 'aptui learn {path}'.")
    return Model.load(file)


def refuse_overwriting(
    output: Path | None, inputs: Iterable[Path | str | None], kind: Literal["rig", "model"] | None = None
) -> None:
    """Stop before any work if the output cannot be a file, or is an input or a part of a project.

    A project's rig or model may be replaced by an output of that `kind`.
    """
    if output is None:
        return
    if output.is_dir() and kind is None:
        raise AptuiError(f"Cannot write {output}: it is a folder. Give the name of a file.")
    if str(output) == "-" or (output.exists() and not output.is_file() and not output.is_dir()):
        raise AptuiError(f"Cannot write {output}: -o takes the name of a file. For a pipe, use --json instead.")
    if not output.absolute().parent.is_dir():
        raise AptuiError(f"Cannot write {output}: its folder does not exist. Create it, or choose another.")
    if not output.is_file():
        return
    from aptui.core.formats.reading.folders import tables_in
    from aptui.core.project.folder import Project, is_project

    given_paths = [given for given in inputs if given]
    projects = [Project.open(folder) for folder in (*output.resolve().parents, *given_paths) if is_project(folder)]
    if any(_belongs(output, project, kind) for project in projects):
        raise AptuiError(f"{output} is part of a project, and would be overwritten. Choose another name.")
    folders = [Path(given) for given in given_paths if os.path.isdir(given) and not is_project(given)]  # noqa: PTH112
    for given in [*given_paths, *(table for folder in folders for table in tables_in(folder))]:
        if os.path.isfile(given) and output.samefile(given):  # noqa: PTH113
            raise AptuiError(f"{output} is also an input, and would be overwritten. Choose another name for it.")


def check_table_output(output: Path | None, inputs: Iterable[Path | str | None], *, tracks: bool = False) -> None:
    """Also refuse a name that is no table's, or `track -o left.mp4 right.mp4` would destroy a video."""
    refuse_overwriting(output, inputs)
    if output and output.suffix.lower() not in (".csv", ".txt", "", *[".trc"] * tracks):
        raise AptuiError(f"Cannot write a table to {output}. End its name with .csv{' or .trc' * tracks}.")


def _belongs(file: Path, project: "Project", kind: str | None) -> bool:
    own = [project.settings_path, project.takes.path]
    own += [path for name, path in (("rig", project.rig_path), ("model", project.model_path)) if name != kind]
    with suppress(AptuiError):  # damaged settings must not stop a command that does not need them
        own += [Path(source.location) for source in project.sources if not source.live]
    folders = {path.resolve() for path in (*own, project.videos) if path.is_dir()}  # a source may be one of pictures
    return file.resolve().parent in folders or any(path.exists() and file.samefile(path) for path in own)
