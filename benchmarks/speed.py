"""Time the package beside its peers.

`python benchmarks/speed.py [--publish] [AREA ...]` runs `timings()` of each `speed_AREA.py`, or of all of them.
`--publish` writes the tables into `docs/benchmarks.md`.
"""

import argparse
import compileall
from importlib import import_module
from pathlib import Path

from harness import markdown, publish, timing_rows

import homophily

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("areas", nargs="*")
    parser.add_argument("--publish", action="store_true")
    options = parser.parse_args()
    # An installed copy has its bytecode, as the peers do, even where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(Path(homophily.__file__).parent, quiet=1)
    every = sorted(path.stem.removeprefix("speed_") for path in Path(__file__).parent.glob("speed_*.py"))
    for area in options.areas or every:
        rows = timing_rows(import_module(f"speed_{area}").timings())
        if options.publish:
            publish("benchmarks.md", area, rows)
        else:
            print(markdown(rows), flush=True)
