"""winnow compare."""

import unittest
from pathlib import Path

from support import Case


class Comparing(Case):
    def test_the_sides_take_turns_and_get_the_same_input(self):
        result = self.winnow("compare", "--runs", "2", "sh", "-c",
                             "cli_libgc_subject which >>order; echo done", input="on ")
        self.assertEqual(Path("order").read_text().splitlines(),
                         ["on libgc", "on Winnow", "on Winnow", "on libgc"])
        self.assertIn("run 2 of 2", result.stderr)
        self.assertRegex(result.stdout, r"(?s)time .*CPU .*peak RSS .*The outputs agree")

    def test_figures(self):
        answer = self.ask("compare", "-n", "3", "sh", "-c", "cli_libgc_subject; sleep 0.05")
        self.assertEqual(answer["outputs"], "agree")
        for side in answer["libgc"], answer["winnow"]:
            self.assertGreater(side["wall_ns"]["least"], 50e6)
            self.assertLess(side["cpu_ns"]["median"], side["wall_ns"]["median"])
            self.assertGreater(side["peak_rss_bytes"]["median"], 500e3)

    def test_outputs_that_differ(self):
        answer = self.ask("compare", "-n", "2", "cli_libgc_subject", "which", status=1)
        self.assertEqual(answer["outputs"], "differ")

    def test_statuses_that_differ(self):
        result = self.winnow("compare", "-n", "1", "sh", "-c",
                             "cli_libgc_subject which | grep -q libgc", status=1)
        self.assertIn("on Winnow the program exited with status 1", result.stderr)

    def test_output_that_varies_anyway_is_not_blamed_on_winnow(self):
        answer = self.ask("compare", "-n", "2", "sh", "-c", "cli_libgc_subject; echo $$")
        self.assertEqual(answer["outputs"], "unsteady")

    def test_nothing_to_compare(self):
        self.assertIn("nothing loaded Winnow", self.winnow("compare", "true", status=1).stderr)
        self.assertIn("no libgc to compare",
                      self.winnow("compare", "cli_subject", "list", "1", status=1).stderr)


unittest.main()
