"""Runs the demo, the tests and the build, setting up what each needs. See `python run.py -h`."""

import sys

from tools.commands import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
