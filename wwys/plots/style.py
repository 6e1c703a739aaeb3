"""One look for every figure: legible in print and with colour blindness."""

import functools
import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ParamSpec

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from matplotlib.transforms import ScaledTranslation

from wwys.numerics.arrays import Floats

P = ParamSpec("P")

WIDTH = 7.2  # inches: a printed page's text width
MAX_POINTS = 5000  # in a scatter; more only hide each other
INK, GREY, FAINT = "#1f2428", "#6b737b", "#e3e6e9"
LEFT, RIGHT = "#0072b2", "#d55e00"
MORE, LESS = "#009e73", "#a8447f"
IDEOLOGY_AXIS = "← left\u2003\u2003Lexical ideology\u2003\u2003right →"
OUTSPOKENNESS_AXIS = "← quieter\u2003\u2003Outspokenness\u2003\u2003bolder →"

# Okabe and Ito's colours. Each always comes with its own marker, so colour is never the only cue.
_COLOURS = ["#1f2428", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
_MARKERS = "osD^vPX<"
_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "text.parse_math": False,  # a phrase may hold dollar signs
    "text.usetex": False,
    "svg.fonttype": "none",  # the reader's browser has fonts for every script
    "svg.hashsalt": "wwys",
    "savefig.dpi": 180,
}


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class Plot(Figure):
    """A figure that keeps its look when saved, and shows in a notebook without pyplot."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _style():
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


def styled(draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """Run a plotting function in the house style, leaving the user's own settings alone."""

    @functools.wraps(draw)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> Figure:
        with _style():
            return _with_fallback_fonts(draw(*args, **kwargs))

    return wrapper


def _with_fallback_fonts(figure: Figure) -> Figure:
    """Give each text installed fonts for the characters that its own font lacks."""
    for text in figure.findobj(Text):
        if not (content := text.get_text()).isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
            lacking = {c for c in content if c.isprintable() and not own.get_char_index(ord(c))}
            if families := dict.fromkeys(filter(None, map(_family_with, sorted(lacking)))):
                text.set_fontfamily([*text.get_fontfamily(), *families])
                text.set_fontweight("normal")  # many have no bold, and matplotlib would warn
    return figure


@functools.cache
def _family_with(character: str) -> str | None:
    return next((name for name, has in _installed_fonts() if ord(character) in has), None)


@functools.cache
def _installed_fonts() -> list[tuple[str, frozenset[int]]]:
    """Each family and its characters, sans-serif first."""
    found: dict[str, frozenset[int]] = {}
    for font in sorted(
        font_manager.fontManager.ttflist,
        key=lambda f: ("Sans" not in f.name, f.name, f.style != "normal", f.weight != 400),
    ):
        # Last Resort has a box for every character.
        if font.name not in found and "LastResort" not in font.name.replace(" ", ""):
            with suppress(OSError, RuntimeError):  # removed since matplotlib listed it
                found[font.name] = frozenset(FT2Font(font.fname).get_charmap())
    return list(found.items())


def new_figure(height: float, width: float = WIDTH) -> Figure:
    return Plot(figsize=(width, height), layout="constrained")


def panels(count: int, height: float, across: int = 3, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """``count`` panels, each ``height`` inches tall, in rows of at most ``across``."""
    columns = 2 if (count, across) == (4, 3) else min(count, across)
    rows = -(-count // columns)
    figure = new_figure(0.4 + height * rows)
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for unused in range(count, len(axes)):
        axes[unused].remove()
        axes[unused - columns].tick_params(labelbottom=True)
    return figure, axes[:count]


def series(index: int) -> dict[str, Any]:
    """The colour and marker of a context or group. Number 0 is the control."""
    return {"color": _COLOURS[index % len(_COLOURS)], "marker": _MARKERS[index % len(_MARKERS)]}


def answer_colours(points: int) -> Floats:
    """RGB for each scale point, from light (least willing) to dark."""
    return matplotlib.colormaps["YlGnBu"](np.linspace(0.06, 0.95, points))[:, :3]


def short(text: object, width: int = 34) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def wrapped(text: object, width: int = 26) -> str:
    return textwrap.fill(str(text), width, max_lines=2, placeholder="…")


def zero_lines(axes: Axes) -> None:
    axes.axhline(0, color=GREY, linewidth=0.6, zorder=1)
    axes.axvline(0, color=GREY, linewidth=0.6, zorder=1)


def label_rows(axes: Axes, labels: Sequence[str], ruled: bool = True) -> None:
    """Name rows 0, 1, ... from the top, on the leftmost panel. Text draws far faster than ticks."""
    along = axes.get_yaxis_transform()
    if ruled:
        axes.hlines(range(len(labels)), 0, 1, FAINT, linewidth=0.5, transform=along, zorder=0)
    if (place := axes.get_subplotspec()) and place.is_first_col():
        beside = along + ScaledTranslation(-0.06, 0, axes.figure.dpi_scale_trans)
        for row, label in enumerate(labels):
            axes.text(0, row, short(label), transform=beside, ha="right", va="center", fontsize=8)
    axes.set(yticks=[], ylim=(len(labels) - 0.4, -0.6))
    axes.spines["left"].set_visible(False)


def rows_height(rows: int) -> float:
    """Inches for a panel with a row for each phrase."""
    return 0.7 + 0.165 * max(rows, 6)


def cloud(axes: Axes, points: Floats, colour: Any, **more: Any) -> None:
    """A scatter that stays light however many points there are."""
    shown = points[np.random.default_rng(0).permutation(len(points))[:MAX_POINTS]]
    look: dict[str, Any] = {
        "alpha": float(np.clip(10 / np.sqrt(len(shown) + 1), 0.12, 0.7)),
        "markeredgewidth": 0,
        "marker": "o",
        "markersize": 2.9,
    }
    axes.plot(*shown.T, linestyle="", color=colour, rasterized=True, **(look | more))


def legend_above(figure: Figure, handles: Sequence[Artist]) -> None:
    place: Any = "outside upper center"
    figure.legend(handles=handles, loc=place, ncols=min(4, len(handles)), fontsize=8)
