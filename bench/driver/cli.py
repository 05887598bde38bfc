"""The command line: chooses suites, programs and peers, and prints what was measured."""

import argparse
import json
import os
import signal
import sys
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from .builder import Builder
from .model import BENCH, BenchError, Peer, Results, Suite
from .report import report
from .runner import FAILED, Runner
from .suites import SUITES


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    def words(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description="Compare Winnow with its peers.")
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: all that are not optional")
    add("-k", "--programs", type=words, action="extend", metavar="PATTERN,...",
        help="only the programs that match, such as trees or 'alloc-*'")
    add("-p", "--peers", type=words, action="extend", metavar="PEER[:NAME=VALUE...],...",
        help="these peers, with these variables set; ratios are to the first")
    add("-n", "--rounds", type=positive, help="default: the suite's own, 3 for most")
    add("--one-core", action="store_true", help="pin every program to one core")
    add("--build", type=Path, default=BENCH.parent / "build" / "release", metavar="DIR",
        help="the CMake build tree to measure; default: build/release")
    add("--timeout", type=positive, default=120, metavar="SECONDS", help="for each run")
    add("--json", type=Path, metavar="FILE", help="also write the medians here")
    add("--list", action="store_true", help="list the suites, programs and peers")
    return parser.parse_args()


def listing(suite: Suite) -> str:
    def names(items: list[Peer] | list[Suite]) -> str:
        return " ".join(f"[{item.name}]" if item.optional else item.name for item in items)

    programs = " ".join(program.name for program in suite.programs)
    return f"{names([suite])}\n  programs: {programs}\n  peers: {names(suite.peers)}"


def chosen_peers(suite: Suite, wanted: list[str] | None) -> list[Peer]:
    if not wanted:
        return [peer for peer in suite.peers if not peer.optional]
    peers = []
    for label in dict.fromkeys(wanted):
        name, *settings = label.split(":")
        if not all(setting.find("=") > 0 for setting in settings):
            raise BenchError(f"'{label}' is not of the form PEER:NAME=VALUE")
        env = dict(setting.split("=", 1) for setting in settings)
        peers += [replace(peer, name=label, env=peer.env | env)
                  for peer in suite.peers if peer.name == name]
    return peers


def choose(suites: list[Suite], args: argparse.Namespace) -> list[Suite]:
    """Narrow the suites to what was asked for. A name that selects nothing is an error."""
    def require(kind: str, wanted: list[str] | None, names: list[str]) -> None:
        for pattern in wanted or []:
            if not any(name == pattern or fnmatchcase(name, pattern) for name in names):
                raise BenchError(f"no {kind} '{pattern}' in this selection; see --list")

    def matches(name: str, patterns: list[str] | None) -> bool:
        return not patterns or any(fnmatchcase(name, pattern) for pattern in patterns)

    require("suite", args.suites, [suite.name for suite in suites])
    narrowed = [
        replace(suite, peers=chosen_peers(suite, args.peers),
                programs=[one for one in suite.programs if matches(one.name, args.programs)])
        for suite in suites
        if matches(suite.name, args.suites) and (args.suites or not suite.optional)
    ]
    require("program", args.programs, [one.name for suite in narrowed for one in suite.programs])
    narrowed = [suite for suite in narrowed if suite.programs and suite.peers]
    require("peer", args.peers, [peer.name for suite in narrowed for peer in suite.peers])
    return narrowed


def run(args: argparse.Namespace) -> None:
    builder = Builder(args.build)
    suites = [make_suite(builder) for make_suite in SUITES]
    if args.list:
        print(*map(listing, suites), "Those in brackets run only when named.", sep="\n")
        return
    if args.one_core:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    runner = Runner(builder, args.rounds, args.timeout)
    results: dict[str, Results] = {}
    for suite in choose(suites, args):
        results[suite.name] = runner.run_suite(suite)
        print("\n" + report(suite, results[suite.name]), flush=True)
        if suite.finish:
            suite.finish(results[suite.name])
        if args.json:
            args.json.write_text(json.dumps(results, indent=2) + "\n")
    if any(FAILED in row.values() for rows in results.values() for row in rows.values()):
        raise BenchError("some runs failed; see above")


def main() -> None:
    # Unwinding is what ends the program being timed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(parse_arguments())
    except (BenchError, OSError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
