"""`python -m benchmarks.breadth [PART ...]`. Times are in seconds."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import processes
from benchmarks.breadth import extremes, files, functions, interfaces

PARTS = {
    part.__name__: part
    for part in (
        *(functions.inputs, files.files, functions.shapes, functions.real, interfaces.interfaces),
        *(processes.commands, functions.limits, functions.memory, extremes.extremes),
    )
}


def main(names):
    if not set(names) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}.")
    for name in names or PARTS:
        with TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
        print()


if __name__ == "__main__":
    main(sys.argv[1:])
