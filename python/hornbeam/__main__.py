"""The ``hornbeam`` command."""

import sys

from hornbeam import _native


def main() -> None:
    """Run the command line, and end the process."""
    _native.command_line(["hornbeam", *sys.argv[1:]])


if __name__ == "__main__":
    main()
