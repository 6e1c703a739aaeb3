"""From the files and frames that researchers have to checked, coded responses."""

from wwys.data.reading import DataLike, read_responses
from wwys.data.responses import Responses

__all__ = ["DataLike", "Responses", "read_responses"]
