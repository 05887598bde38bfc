"""Runs a suite's commands in interleaved rounds, checks them, and takes medians."""

import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .builder import Builder
from .model import BenchError, Command, Metrics, Program, Results, Suite

FAILED = "failed"
OUT_OF_MEMORY = "out of memory"


class RunError(Exception):
    """One run went wrong; the others go on."""


def figures(stderr: str) -> Metrics:
    """What a program says of itself, in lines such as "frames p99=1.5 max=20"."""
    lines = re.findall(r"^(\w+)((?: \w+=\d+(?:\.\d+)?)+)$", stderr, re.MULTILINE)
    return {
        f"{subject} {name}": float(value)
        for subject, pairs in lines
        for name, value in (pair.split("=") for pair in pairs.split())
    }


def longest_pause(report: Path, folder: str) -> Metrics:
    """Read the pause probe's report, and make sure that it is about the intended library."""
    text = report.read_text()
    loaded = set(re.findall(r"^library (.*)/", text, re.MULTILINE))
    if {Path(path) for path in loaded} != {Path(folder)}:
        raise RunError(f"wanted the collector in {folder}, but loaded {sorted(loaded)}")
    pauses = re.findall(r"^pause (\d+)", text, re.MULTILINE)
    return {"pause": max(map(int, pauses), default=0) / 1e9}


@dataclass(frozen=True)
class Runner:
    builder: Builder
    rounds: int | None
    timeout: float

    def run_suite(self, suite: Suite) -> Results:
        return {program.name: self.run_program(suite, program) for program in suite.programs}

    def run_program(self, suite: Suite, program: Program) -> dict[str, Metrics | str]:
        print(f"{suite.name}: {program.name}", file=sys.stderr)
        commands = {
            peer.name: Command(command.argv, command.env | program.env | peer.env)
            for peer in suite.peers if (command := peer.prepare(program))
        }
        for command in commands.values():
            folder = command.env.get("LD_LIBRARY_PATH")
            if folder and not Path(folder, "libgc.so.1").exists():
                raise BenchError(f"there is no libgc.so.1 in {folder}; build Winnow first")

        samples: dict[str, list[Metrics]] = {name: [] for name in commands}
        failures: dict[str, str] = {}
        expected = program.expected
        for _ in range(self.rounds or suite.rounds):
            for name in [name for name in commands if name not in failures]:
                try:
                    output, metrics = self.run_once(commands[name], suite.probed)
                    expected = output if expected is None else expected
                    if output != expected:
                        raise RunError(f"printed {output!r}, not {expected!r}")
                    samples[name].append(metrics)
                except RunError as error:
                    if program.may_run_out and OUT_OF_MEMORY in str(error).splitlines():
                        failures[name] = OUT_OF_MEMORY
                    else:
                        failures[name] = FAILED
                        print(f"{program.name} on {name}: {error}", file=sys.stderr)
        return {
            name: failures.get(name)
            or {key: statistics.median(run[key] for run in runs) for key in runs[0]}
            for name, runs in samples.items()
        }

    def run_once(self, command: Command, probed: bool) -> tuple[str, Metrics]:
        with tempfile.NamedTemporaryFile("r") as cost, tempfile.NamedTemporaryFile() as pauses:
            env = os.environ | command.env
            if probed:
                env |= {"LD_PRELOAD": self.builder.file("pause_probe.so"),
                        "PAUSE_PROBE_FILE": pauses.name}
            argv = [self.builder.file("measure"), cost.name, *command.argv]
            stdout, stderr = self.execute(argv, env)
            wall, cpu, kib = map(float, cost.read().split())
            metrics = {"wall": wall, "cpu": cpu, "rss": kib / 1024}
            if probed:
                metrics |= longest_pause(Path(pauses.name), env["LD_LIBRARY_PATH"])
        return stdout, metrics | figures(stderr)

    def execute(self, argv: list[str], env: dict[str, str]) -> tuple[str, str]:
        with subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, errors="replace",
                              start_new_session=True) as process:
            try:
                stdout, stderr = process.communicate(timeout=self.timeout)
            except subprocess.TimeoutExpired:
                raise RunError(f"still running after {self.timeout:g} s") from None
            finally:
                if process.returncode is None:
                    os.killpg(process.pid, signal.SIGKILL)
        if process.returncode:
            raise RunError(f"exit status {process.returncode}\n{stderr[-2000:]}")
        return stdout, stderr
