"""The `pixmesh` command that came with the package."""

import os
import signal
import sys

from ._library import COMMAND


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would too
    os.execv(COMMAND, ["pixmesh", *sys.argv[1:]])


if __name__ == "__main__":
    main()
