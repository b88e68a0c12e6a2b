"""Check the package as users install it, outside the checkout.

`python tools/check_install.py` runs `homophily demo` from a built wheel and from a git URL of the last commit.
`python tools/check_install.py python3.14` runs the whole test suite on the wheel under each interpreter that is named.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def run(*arguments: object, cwd: Path) -> None:
    """Run a program, and stop if it fails."""
    subprocess.run([str(argument) for argument in arguments], cwd=cwd, check=True)


def check(interpreters: list[str], folder: Path) -> None:
    """Build the wheel in `folder`, and try it in new environments there."""
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", ROOT, cwd=folder)
    [wheel] = folder.glob("*.whl")
    for number, interpreter in enumerate(interpreters or [sys.executable]):
        programs = folder / f"environment_{number}" / "bin"
        run(interpreter, "-m", "venv", programs.parent, cwd=folder)
        run(programs / "pip", "install", "-q", f"{wheel}[test]" if interpreters else wheel, cwd=folder)
        if interpreters:
            run(programs / "pytest", "-q", "-n", "2", "--dist", "loadfile", ROOT / "tests", cwd=folder)
            continue
        run(programs / "homophily", "demo", "--out", "from_wheel", cwd=folder)
        run(programs / "pip", "install", "-q", "--force-reinstall", "--no-deps", f"git+{ROOT.as_uri()}", cwd=folder)
        run(programs / "homophily", "demo", "--out", "from_git", cwd=folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(sys.argv[1:], Path(scratch))
