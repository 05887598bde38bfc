"""What a benchmark is made of: suites of programs, each run on several peers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent

Metrics = dict[str, float]
# By program, then by peer: the medians, or a few words on why there are none.
Results = dict[str, dict[str, Metrics | str]]


class BenchError(Exception):
    """A fault to show to the user as it is."""


@dataclass(frozen=True)
class Program:
    """One row of a table."""

    name: str
    source: str  # a C program's or a client job's name
    expected: str | None  # its standard output; None asks only that the peers agree
    arguments: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    may_run_out: bool = False  # running out of memory is a result, not a fault


@dataclass(frozen=True)
class Command:
    """A program, built for one peer and ready to run."""

    argv: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Peer:
    """One column of a table. `prepare` gives None for a program that the peer does not have."""

    name: str
    prepare: Callable[[Program], Command | None]
    env: dict[str, str] = field(default_factory=dict)
    optional: bool = False  # runs only when asked for


@dataclass(frozen=True)
class Suite:
    """Programs and the peers that run them. Ratios are to the first peer."""

    name: str
    title: str
    programs: list[Program]
    peers: list[Peer]
    rounds: int = 3
    probed: bool = False  # preloads the pause probe
    finish: Callable[[Results], None] | None = None  # runs after the tables are printed
    optional: bool = False
