"""``python -m textsim``."""

import sys

from textsim.cli import main

if __name__ == "__main__":
    sys.exit(main())
