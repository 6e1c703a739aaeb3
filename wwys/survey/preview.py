"""``preview.html``: a page that runs the QSF, offline."""

from wwys.base.markup import plain
from wwys.base.templates import environment, inline_script
from wwys.study import Study, naming
from wwys.survey.payloads import Json
from wwys.survey.qsf import fields_of


def preview(study: Study, qsf: Json) -> str:
    return (
        environment()
        .get_template("preview/preview.html")
        .render(
            qsf=qsf,
            arm_field=naming.CONTEXT,
            arms={value: plain(value) for value in fields_of(qsf)[naming.CONTEXT]},
            direction="rtl" if study.survey.right_to_left else "ltr",
            **inline_script("preview/preview.js"),
        )
    )
