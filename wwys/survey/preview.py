"""``preview.html``: a page that runs the QSF, offline."""

import base64
import hashlib

from markupsafe import Markup

from wwys.base.markup import plain
from wwys.base.resources import TEMPLATES
from wwys.base.templates import environment
from wwys.study import Study, naming
from wwys.survey.payloads import Json
from wwys.survey.qsf import fields_of


def preview(study: Study, qsf: Json) -> str:
    script = (TEMPLATES / "preview/preview.js").read_text(encoding="utf-8")
    return (
        environment()
        .get_template("preview/preview.html")
        .render(
            qsf=qsf,
            arm_field=naming.CONTEXT,
            arms={value: plain(value) for value in fields_of(qsf)[naming.CONTEXT]},
            direction="rtl" if study.survey.right_to_left else "ltr",
            script=Markup(script),
            script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
    )
