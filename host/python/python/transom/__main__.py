"""The `transom` command."""

import signal
import sys

from . import _native
from ._calls import COMPILER


def main() -> None:
    # Python's own handler would wait for the command to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.command(sys.argv, COMPILER))


if __name__ == "__main__":
    main()
