"""Takes as files."""

from collections.abc import Sequence

import numpy as np

from aptui.core.files import AnyPath
from aptui.core.formats.csv_writing import unguarded, write_blocks
from aptui.core.motion import Take

TEXTS = ("object", "origin", "unit")


def read_takes(
    path: AnyPath,
    *,
    point: str | None = None,
    fps: float | None = None,
    min_confidence: float | None = None,
    columns: str | None = None,
) -> list[Take]:
    """The takes in a file."""
    import polars as pl

    frame = pl.read_csv(str(path), infer_schema=False).fill_null("")
    axes = [axis for axis in "xyz" if axis in frame.columns]
    extras = [name for name in frame.columns if name not in ("id", "label", "t", *axes, *TEXTS)]
    frame = frame.with_columns(pl.col("t", *axes, *extras).cast(pl.Float64, strict=False))
    return [
        Take(
            times=part["t"].to_numpy(),
            positions=part.select(axes).to_numpy(order="c"),
            extras={name: part[name].to_numpy() for name in extras},
            **{name: unguarded(part[name][0]) for name in ("id", "label", *TEXTS) if name in frame.columns},
        )
        for part in frame.partition_by("id")
    ]


def write_takes(takes: Sequence[Take], path: AnyPath) -> None:
    """Write takes as CSV."""
    axes = "xyz"[: takes[0].dimensions if takes else 3]
    extras = list(dict.fromkeys(name for take in takes for name in take.extras))
    texts = [name for name in TEXTS if any(getattr(take, name) for take in takes)]
    blocks = (
        (
            len(take),
            {name: getattr(take, name) for name in ("id", "label", *texts)}
            | {"t": take.times, **dict(zip(axes, take.positions.T, strict=True))}
            | {name: take.extras.get(name, np.full(len(take), np.nan)) for name in extras},
        )
        for take in takes
    )
    write_blocks(path, ["id", "label", "t", *axes, *extras, *texts], blocks)
