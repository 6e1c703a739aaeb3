"""How large a table may be, on disk and once it is unpacked."""

from wwys.base.errors import InputError

MAX_BYTES = 2**32  # of a data file, and of what it expands to
MAX_CORPUS_BYTES = 2**40
CORPUS_EXPANSION = 200  # times its size, for a file that is streamed
CELL_BYTES = 8  # the least that a cell takes in memory


def refuse_expansion(source: str, size: int, room: int) -> None:
    if size > room:
        raise InputError(f"{source} expands to over {room // 2**20:,} MB, which is the limit.")
