"""The command line: it parses, calls the Python API, and prints."""

import gc
import logging
import signal
import sys
from collections.abc import Sequence

from wwys.base.errors import WwysError
from wwys.cli.parser import make_parser

MISTAKE, INTERRUPTED = 2, 130


def _terminate(*_: object) -> None:
    """A polite kill unwinds as Ctrl-C does, so that nothing half-written stays behind."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # as in a script's background job
        raise KeyboardInterrupt
    signal.raise_signal(signal.SIGINT)  # the embedded engine listens only for this


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    gc.set_threshold(100_000)  # imports and figures make many objects, and little garbage
    log, handler = logging.getLogger("wwys"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        return options.run(options) or 0
    except WwysError as error:
        print(f"wwys: {error}", file=sys.stderr)
        return MISTAKE
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"wwys: {where}{error.strerror or error}", file=sys.stderr)
        return MISTAKE
    except MemoryError:
        print("wwys: out of memory. Use fewer data, or a larger machine.", file=sys.stderr)
        return MISTAKE
    except KeyboardInterrupt:
        print("wwys: interrupted. Earlier results are untouched.", file=sys.stderr)
        return INTERRUPTED
    finally:
        signal.signal(signal.SIGTERM, before)
        log.removeHandler(handler)
