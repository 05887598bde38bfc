"""What the command's tests share. Each runs in a folder of its own, with the programs on PATH."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

for variable in [name for name in os.environ if name.startswith("WINNOW_")]:
    del os.environ[variable]
os.environ["PATH"] = f"{os.environ['PROGRAM_FOLDERS']}:{os.environ['PATH']}"


def load(path):
    return json.loads(Path(path).read_text())


def collections_in(trace):
    return [event["args"]["generation"] for event in load(trace)["traceEvents"]
            if event["ph"] == "e"]


class Case(unittest.TestCase):
    def setUp(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        os.chdir(folder)
        self.addCleanup(os.chdir, ROOT)

    def command(self, *words, status=0, env=None, input="", **options):
        result = subprocess.run(words, capture_output=True, text=True, errors="replace",
                                input=input, env=os.environ | (env or {}), timeout=120, **options)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def winnow(self, *words, **options):
        return self.command("winnow", *words, **options)

    def ask(self, *words, **options):
        """The JSON answer of a subcommand."""
        return json.loads(self.winnow(words[0], "--json", *words[1:], **options).stdout)

    def summary(self, *words, **options):
        self.winnow("run", "--json", "--summary", "summary.json", *words, **options)
        return load("summary.json")

    def start(self, *words, **options):
        """A process that is to end when its input does."""
        process = self.enterContext(subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options))
        self.addCleanup(process.kill)
        return process

    def objects_by_type(self, snapshot):
        return {row["type"]: row["objects"]
                for row in self.ask("top", "--limit", "0", snapshot)["types"]}
