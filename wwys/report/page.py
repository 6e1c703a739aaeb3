"""``report.html``: one page, with its figures and styles inside it."""

import base64
import io
from typing import TYPE_CHECKING

from wwys.base.templates import environment
from wwys.effects.results import Results
from wwys.report.findings import findings, p_text, signed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def render_report(results: Results) -> str:
    templates = environment()
    templates.filters.update(
        signed=signed, p=p_text, image=_image, count="{:,}".format, trait=_trait
    )
    page = templates.get_template("report/report.html")
    return page.render(results=results, study=results.study, findings=findings(results))


def _image(figure: "Figure") -> str:
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _trait(name: str) -> str:
    return name.replace("_", " ").capitalize()
