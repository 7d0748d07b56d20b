"""The `partita` command."""

import os
import sys
from collections.abc import Sequence

from partita.schemas.errors import Refusal

DONE, FAILED, REFUSED, WARNED, INTERRUPTED = 0, 1, 2, 3, 130


def _complain(error: object) -> None:
    from partita.pipeline.text.formatting import printable

    print("partita: " + "\n".join(map(printable, str(error).splitlines())), file=sys.stderr)


def report_interruption() -> int:
    """Say that Ctrl-C has stopped the command, and return the exit status for that."""
    print("partita: Interrupted. With the cache on, the same command goes on from the finished tasks.", file=sys.stderr)
    return INTERRUPTED


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    # The answer is the same bytes on any terminal, and no character of the user's can stop it.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # Imported here, so that Ctrl-C is handled while they load.
        from partita.pipeline.cli import commands
        from partita.pipeline.cli.parser import build_parser

        arguments = build_parser().parse_args(argv)
        status: int = getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except Refusal as refusal:
        _complain(refusal)
        return REFUSED
    except KeyboardInterrupt:
        return report_interruption()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return FAILED
    except MemoryError:
        _complain("The machine ran out of memory. Give --memory what is really free, or lower --workers.")
        return FAILED
    except OSError as error:
        _complain(error)
        return FAILED
    return status
