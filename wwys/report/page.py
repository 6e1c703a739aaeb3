"""``report.html``: one page, with its figures and styles inside it."""

from collections.abc import Mapping

import jinja2

from wwys.base.templates import environment
from wwys.report.findings import findings, p_text, signed
from wwys.report.results import Results
from wwys.report.tables import displays


def _templates(results: Results) -> jinja2.Environment:
    templates = environment()
    templates.filters.update(signed=signed, p=p_text, count="{:,}".format)
    templates.globals.update(results=results, study=results.study, calibration=results.calibration)
    return templates


def methods_paragraph(results: Results) -> str:
    return " ".join(_templates(results).get_template("report/methods.txt").render().split())


def render_report(results: Results, images: Mapping[str, str]) -> str:
    """``images`` has the address of each of ``results.figures()``."""
    templates = _templates(results)
    templates.globals.update(images=images, tables=displays(results), findings=findings(results))
    return templates.get_template("report/report.html").render(methods=methods_paragraph(results))
