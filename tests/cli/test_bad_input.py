"""Files that are not what they should be."""

import json
import os
import unittest
from pathlib import Path

from support import Case, load

FUZZ_RUNS = os.environ.get("FUZZ_RUNS", "10000")


class Refusing(Case):
    def setUp(self):
        super().setUp()
        os.mkdir("corpus")
        self.winnow("run", "--snapshot", "corpus/s", "cli_subject", "tangle", "40")
        self.winnow("run", "--trace", "corpus/t", "cli_subject", "fragment", "300")

    def refused(self, contents, cause, *words):
        Path("bad").write_text(contents)
        result = self.winnow(*words, status=1)
        self.assertRegex(result.stderr, f"^winnow: cannot read bad: .*{cause}")
        self.assertEqual(result.stdout, "")

    def test_truncated_and_foreign_files(self):
        snapshot, trace = Path("corpus/s").read_text(), Path("corpus/t").read_text()
        Path("kept.html").write_text("kept")
        for own, other, words in ((snapshot, trace, ("top", "bad")),
                                  (snapshot, trace, ("why", "bad", "t1")),
                                  (snapshot, trace, ("diff", "corpus/s", "bad")),
                                  (trace, snapshot, ("report", "-o", "kept.html", "bad"))):
            for length in 10, len(own) // 2, len(own) - 2:
                self.refused(own[:length], "truncated", *words)
            self.refused("", "empty", *words)
            self.refused("\x7fELF", "not JSON", *words)
            self.refused('{"nodes": [], "edges": []}', "from Winnow", *words)
            self.refused("[" * 100000, "nested too deeply", *words)
            self.refused(other, ", not a ", *words)
        self.assertEqual(Path("kept.html").read_text(), "kept")
        self.assertIn("Is a directory", self.winnow("top", "corpus", status=1).stderr)

    def test_damaged_snapshots(self):
        for damage in (lambda s: s["nodes"].pop(),
                       lambda s: s["strings"].clear(),
                       lambda s: s["edges"].__setitem__(2, 5 * 10**6),
                       lambda s: s["nodes"].__setitem__(4, -1),
                       lambda s: s["nodes"].__setitem__(4, 99),
                       lambda s: s["snapshot"].update(node_count=10**15)):
            snapshot = load("corpus/s")
            damage(snapshot)
            self.refused(json.dumps(snapshot), "damaged", "top", "bad")

    def test_a_report_never_replaces_its_source(self):
        self.winnow("report", "-o", "corpus/../corpus/t", "corpus/t", status=1)
        self.assertIn("traceEvents", load("corpus/t"))

    def test_fuzzing(self):
        result = self.command("cli_fuzz_readers", "-seed=1", f"-runs={FUZZ_RUNS}", "corpus")
        self.assertIn(f"Done {FUZZ_RUNS} runs", result.stderr)


unittest.main()
