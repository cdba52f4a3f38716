"""Tracks as files."""

from collections.abc import Sequence

import numpy as np

from aptui.core.files import AnyPath
from aptui.core.formats.csv_writing import unguarded, write_blocks
from aptui.core.motion import Track

TEXTS = ("origin", "unit")


def read_tracks(
    path: AnyPath,
    *,
    point: str | None = None,
    fps: float | None = None,
    min_confidence: float | None = None,
    columns: str | None = None,
) -> list[Track]:
    """The tracks in a file."""
    import polars as pl

    frame = pl.read_csv(str(path), infer_schema=False).fill_null("")
    axes = [axis for axis in "xyz" if axis in frame.columns]
    extras = [name for name in frame.columns if name not in ("object", "frame", "t", "status", *axes, *TEXTS)]
    frame = frame.with_columns(pl.col("t", *axes, *extras).cast(pl.Float64, strict=False))
    return [
        Track(
            frames=part["frame"].cast(pl.Int64).to_numpy(),
            times=part["t"].to_numpy(),
            positions=part.select(axes).to_numpy(order="c"),
            seen=(part["status"] != "filled").to_numpy(),
            extras={name: part[name].to_numpy() for name in extras},
            **{name: unguarded(part[name][0]) for name in ("object", *TEXTS) if name in frame.columns},
        )
        for part in frame.partition_by("object")
    ]


def write_tracks(tracks: Sequence[Track], path: AnyPath) -> None:
    """Write tracks as CSV."""
    axes = "xyz"[: tracks[0].positions.shape[1] if tracks else 3]
    extras = list(dict.fromkeys(name for track in tracks for name in track.extras))
    texts = [name for name in TEXTS if any(getattr(track, name) for track in tracks)]
    blocks = (
        (
            len(track),
            {name: getattr(track, name) for name in ("object", *texts)}
            | {"frame": track.frames, "t": track.times, "status": np.where(track.seen, "seen", "filled")}
            | dict(zip(axes, track.positions.T, strict=True))
            | {name: track.extras.get(name, np.full(len(track), np.nan)) for name in extras},
        )
        for track in tracks
    )
    write_blocks(path, ["object", "frame", "t", *axes, "status", *extras, *texts], blocks)
