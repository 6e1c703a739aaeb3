"""The command line: it parses, calls the Python API, and prints."""

import gc
import logging
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from wwys.base.errors import WwysError
from wwys.cli.parser import make_parser

MISTAKE, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    _prepare_streams()
    options = make_parser().parse_args(arguments)
    from wwys.base.temporary import clear_temporary_folders  # --help need not wait for this

    gc.set_threshold(100_000)  # imports and figures make many objects, and little garbage
    log, handler = logging.getLogger("wwys"), logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        with _unwinding_on_signals():
            clear_temporary_folders()
            return options.run(options) or 0
    except WwysError as error:
        _complain(str(error))
        return MISTAKE
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _complain(f"{where}{error.strerror or error}")
        return MISTAKE
    except MemoryError:
        _complain("out of memory. Use fewer data, or a larger machine.")
        return MISTAKE
    except KeyboardInterrupt:
        _complain("interrupted. Earlier results are untouched.")
        return INTERRUPTED
    finally:
        log.removeHandler(handler)


def _prepare_streams() -> None:
    """Files and pipes get UTF-8. Windows would give them a code page that has no minus sign."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def _complain(message: str) -> None:
    with suppress(OSError):  # after a hang-up, there is no terminal to print to
        print(f"wwys: {message}", file=sys.stderr)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """A polite kill or a closed terminal unwinds as Ctrl-C does, so that nothing stays behind."""
    before = {signal.SIGTERM: signal.signal(signal.SIGTERM, _terminate)}
    # Windows has no hang-up, and nohup asks for it to be ignored.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        before[signal.SIGHUP] = signal.signal(signal.SIGHUP, _hang_up)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _hang_up(number: int, _: object) -> None:
    # The shell and the system may each send one, and the second would cut the cleaning short.
    signal.signal(number, signal.SIG_IGN)
    _terminate()


def _terminate(*_: object) -> None:
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:  # as in a script's background job
        raise KeyboardInterrupt
    signal.raise_signal(signal.SIGINT)  # the embedded engine listens only for this
