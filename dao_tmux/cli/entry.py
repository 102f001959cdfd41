"""The one door out: only here does an error become a message and an exit status."""

import gc
import io
import os
import sys
from contextlib import suppress
from typing import NoReturn

import click

from dao_core.errors import DaoError, Interrupted, UsageError
from dao_core.text import plain
from dao_tmux.cli.group import dao

WRONG_USAGE, FAILED, INTERRUPTED = 2, 4, 130


def main() -> NoReturn:
    # Start-up allocates much and frees little: collecting then is a tenth of its time, wasted.
    gc.set_threshold(200_000)
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"  # The search for them is slow.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    status = _run()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:  # Or Python would try again, and exit 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()
    sys.exit(status)


def _run() -> int:
    """Exit status 1 means "rejected", so no failure may end with it."""
    try:
        return int(dao.main(prog_name="dao", standalone_mode=False) or 0)
    except click.ClickException as error:
        return _report(WRONG_USAGE, _usage_text(error))
    except (click.Abort, KeyboardInterrupt):
        return _report(INTERRUPTED, "dao: Interrupted.")
    except Interrupted as error:
        return _report(INTERRUPTED, f"dao: {error}")
    except DaoError as error:
        return _report(WRONG_USAGE if isinstance(error, UsageError) else FAILED, f"dao: {error}")
    except SystemExit as error:  # Click exits 1 by itself when stdout is a closed pipe.
        return FAILED if error.code else 0
    except OSError as error:
        return _report(FAILED, f"dao: {error}")
    except BaseException:
        import traceback

        advice = "dao: This is a fault in dao. The record is intact; please report the text above."
        return _report(FAILED, traceback.format_exc() + advice)


def _usage_text(error: click.ClickException) -> str:
    text = io.StringIO()
    error.show(text)
    return text.getvalue().rstrip()


def _report(status: int, message: str) -> int:
    with suppress(OSError):
        click.echo(plain(message), err=True)
    return status
