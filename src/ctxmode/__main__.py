"""``python -m ctxmode`` is the ``ctxmode`` command."""

import sys

from ctxmode.cli import main

if __name__ == "__main__":
    sys.exit(main())
