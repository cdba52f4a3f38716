"""What `calibrate` and `world` share: sources or a project in, and a rig out."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aptui.cli.shared.inputs import refuse_overwriting
from aptui.cli.shared.output import say
from aptui.core.errors import AptuiError

if TYPE_CHECKING:
    from aptui.core.capture.frame import Source
    from aptui.core.capture.settings import SourceSettings
    from aptui.core.geometry.rig import Rig
    from aptui.core.project.folder import Project

RigOutput = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="RIG", help=".toml (Anipose), .yml (OpenCV) or a project.  [default: the project]"
    ),
]
SizeOption = Annotated[
    str | None, typer.Option(metavar="WxH", help="The size to ask cameras for.  [default: 1280x720]")
]
RateOption = Annotated[float | None, typer.Option(help="Frames a second to ask cameras for.  [default: 30]")]


@dataclass(frozen=True)
class RigJob:
    """`project` is the one that was given in place of sources, if any."""

    sources: Sequence["SourceSettings"]
    project: "Project | None"
    output: "Path | Project"

    def opened(self) -> AbstractContextManager[list["Source"]]:
        from aptui.core.capture.sources import opened_sources

        return opened_sources(self.project.sources if self.project else self.sources)

    def check_output(self, cameras: int) -> None:
        from aptui.core.formats.rigs.files import check_rig_path

        if isinstance(self.output, Path):
            check_rig_path(self.output, cameras)
        else:
            with self.output.writing():  # better to find it locked now than after the board was shown
                pass

    def save(self, rig: "Rig") -> Path:
        from aptui.core.formats.rigs.files import write_rig

        if isinstance(self.output, Path):
            write_rig(rig, self.output)
            return self.output
        with self.output.writing() as project:
            project.set_rig(rig)
            if project.takes.entries():
                say("Warning: the project's takes keep their frame. New ones match only if the world is set as before.")
        return project.rig_path


def rig_job(
    locations: Sequence[str],
    output: Path | None,
    other_inputs: Sequence[Path | None] = (),
    size: str | None = None,
    rate: float | None = None,
) -> RigJob:
    """Check the arguments before any work."""
    from aptui.core.capture.settings import SourceSettings
    from aptui.core.project.folder import Project, is_project
    from aptui.core.project.settings import changed

    project = Project.open(locations[0]) if len(locations) == 1 and is_project(locations[0]) else None
    refuse_overwriting(output, [*locations, *other_inputs], "rig")
    if output and is_project(output.parent) and output == Project.open(output.parent).rig_path:
        output = output.parent  # so that the project keeps its earlier rig
    target = Project.open(output) if output and is_project(output) else output or project
    if target is None:
        raise AptuiError("Say where to write the rig, as in: -o rig.toml")
    if project and (size or rate):
        raise AptuiError(f"A project's cameras keep their own size and rate. Change them in {project.settings_path}.")
    sides = re.split(r"[xX,]", size) if size else None
    sources = [changed(SourceSettings(location="."), location=location, size=sides) for location in locations]
    return RigJob([changed(source, rate=rate) if source.live else source for source in sources], project, target)
