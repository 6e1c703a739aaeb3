"""Figures as files, and as images inside a page."""

import base64
import io
from pathlib import Path

from matplotlib.figure import Figure


def publish(figure: Figure, stem: Path | None = None) -> str:
    """The figure as an address for ``<img>``. Given a ``stem``, it is saved as PNG and PDF too."""
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    if stem:
        figure.set_layout_engine("none")  # it is laid out now, and that is the slow part
        figure.savefig(f"{stem}.png", pil_kwargs={"compress_level": 2})
        figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
