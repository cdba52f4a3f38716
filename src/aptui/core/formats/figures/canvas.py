"""What every figure shares: its style, its colours and its file."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aptui.core.errors import AptuiError
from aptui.core.files import AnyPath, written_whole
from aptui.core.learning.grammar import Grammar

if TYPE_CHECKING:
    from matplotlib.figure import Figure

log = logging.getLogger(__name__)

INK, FAINT = "#222222", "#8a8a8a"

_COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#d55e00", "#882e9e", "#56b4e9", "#cc79a7", "#8c6d31", "#332288", "#99b521",
    "#b2182b", "#17a8b5", "#f4879b", "#1b5e20", "#9e9ae0", "#d4b800",
)  # fmt: skip
_UNDATED: dict[str, dict[str, Any]] = {".png": {}, ".svg": {"Date": None}, ".pdf": {"CreationDate": None}}
_WIDE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")
_STYLE: dict[str, Any] = {
    "font.size": 8,
    "text.parse_math": False,
    "text.color": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 9,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "savefig.dpi": 300,
    "savefig.bbox": "tight",
    "svg.fonttype": "none",  # Text stays text, to be searched and edited.
    "svg.hashsalt": "aptui",
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}


def check_figure(path: AnyPath) -> None:
    """Refuse, before any work, a figure that could not be written."""
    if Path(path).suffix.lower() not in _UNDATED:
        raise AptuiError(f"Cannot tell the format of {path}. End its name with one of {', '.join(_UNDATED)}.")
    if find_spec("matplotlib") is None:
        raise AptuiError(f"Cannot draw {path} without matplotlib. Install it, or aptui's extra 'figures', with pip.")


@contextmanager
def figure_file(path: AnyPath, width: float, height: float) -> Iterator["Figure"]:
    """A figure of this size in inches, saved when the block ends. The same drawing gives the same bytes."""
    check_figure(path)
    from matplotlib import font_manager, style
    from matplotlib.figure import Figure

    installed = set(font_manager.get_font_names())
    fonts = ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]
    suffix = Path(path).suffix.lower()
    with style.context(["default", _STYLE | {"font.family": fonts}]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=(width, height))
        yield figure
        with written_whole(path) as scratch:
            figure.savefig(scratch, metadata=_UNDATED[suffix])
    if suffix != ".svg" and any("missing from font" in str(warning.message) for warning in caught):
        log.warning("No installed font has all the characters in %s. Write it as SVG, or install Noto fonts.", path)


def primitive_colours(grammar: Grammar) -> dict[str, str]:
    """Each primitive's colour, the same in every figure. Colours repeat, so ids are always drawn too."""
    return {name: _COLOURS[n % len(_COLOURS)] for n, name in enumerate(grammar.by_id)}
