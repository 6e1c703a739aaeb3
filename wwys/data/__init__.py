"""From the files and frames that researchers have to checked, coded responses."""

from wwys.data.inspection import Inspection, inspect
from wwys.data.reading import DataLike, read_responses
from wwys.data.responses import Responses

__all__ = ["DataLike", "Inspection", "Responses", "inspect", "read_responses"]
