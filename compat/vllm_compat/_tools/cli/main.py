"""The `vllm-compat` command."""

import argparse
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..._core.errors import CompatError
from . import check, diff, doctor, history, index, matrix, shims, sync, vendor, verify
from .output import printable

MISUSE = 2
INTERRUPTED = 130
BROKEN_PIPE = 141
TERMINATED = 143


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # argparse quotes the arguments that it rejects, such as the URL after a misspelt flag.
        if any(mark in message for mark in ("://", "@", "?")):
            message = f"{message.partition(': ')[0]}: not shown, since a URL may hold a credential"
        super().error(message)


class _Terminated(SystemExit):
    """Raised on SIGTERM, so that workers are ended and partial files are removed."""


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _Parser(
        prog="vllm-compat", description="What changed between vLLM releases, and what it breaks."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (check, sync, vendor, verify, history, diff, matrix, doctor, shims, index):
        command.add_parser(commands.add_parser)
    options = parser.parse_args(arguments)
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except CompatError as error:
        print(f"vllm-compat: {printable(str(error))}", file=sys.stderr)
        return MISUSE
    except BrokenPipeError:
        raise
    except OSError as error:  # such as a path that is too long, or a full disk
        subject = f"{error.filename}: " if error.filename else ""
        print(f"vllm-compat: {printable(subject)}{error.strerror}.", file=sys.stderr)
        return MISUSE
    except MemoryError:
        print("vllm-compat: Out of memory.", file=sys.stderr)
        return MISUSE
    return status


def run() -> None:
    """As `main`, with the settings that suit a process of our own."""
    gc.disable()  # the index and the scans are millions of objects that live to the end
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, _terminate)
    try:
        status = main()
        if status == MISUSE:
            _drop_output()
        sys.exit(status)
    except _Terminated:
        print("vllm-compat: Stopped by SIGTERM.", file=sys.stderr)
        raise
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # as under `| head`
        _drop_output()
        sys.exit(BROKEN_PIPE)
    finally:
        gc.freeze()  # or Python walks them all on its way out


def _drop_output() -> None:
    """Or Python tries again on its way out to write what couldn't be written."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _terminate(*_: object) -> NoReturn:
    raise _Terminated(TERMINATED)
