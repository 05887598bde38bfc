"""Builds or installs what a command needs, at the moment it is first asked for."""

import subprocess
import sys
from functools import cache
from pathlib import Path

from .model import BENCH, BenchError


@cache
def call(*argv: str | Path) -> str:
    """Run a preparing command, once, and return its output."""
    try:
        done = subprocess.run(argv, stdout=subprocess.PIPE, text=True)
    except FileNotFoundError:
        raise BenchError(f"{argv[0]} is needed but is not installed") from None
    if done.returncode:
        raise BenchError(f"{done.stdout}failed: {' '.join(map(str, argv))}")
    return done.stdout.strip()


class Builder:
    """Everything is made under the bench folder of one CMake build tree."""

    def __init__(self, build: Path) -> None:
        self.build = build.resolve()
        self.out = self.build / "bench"
        self.drop_in = self.build / "lib" / "winnow"

    def make(self, *arguments: str) -> None:
        call("make", "--silent", "-C", BENCH, f"BUILD={self.build}", *arguments)

    def file(self, name: str) -> str:
        """Bring a file of bench/Makefile up to date and return its path."""
        path = str(self.out / name)
        self.make(path)
        return path

    def conda(self, package: str) -> Path:
        """Install a conda-forge package and return its prefix."""
        prefix = self.out / "conda" / package
        installed = prefix / "installed"
        if not installed.exists():
            print(f"Installing {package} from conda-forge into {prefix}", file=sys.stderr)
            call("micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                 "--override-channels", "--channel", "conda-forge", package)
            installed.touch()
        return prefix

    def alone(self, name: str, library: Path) -> str:
        """A folder with one libgc and nothing else, so that all peers load the same way."""
        link = self.out / "libraries" / name / library.name
        link.parent.mkdir(parents=True, exist_ok=True)
        if not link.is_symlink():
            link.symlink_to(library)
        return str(link.parent)
