"""What gdb and ASan can tell."""

import re
import unittest

from support import Case


class Debugging(Case):
    def gdb(self, commands, *program):
        words = [word for command in commands for word in ("-ex", command)]
        result = self.command("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", *words,
                              "--args", *program)
        return result.stdout + result.stderr

    def test_probes_carry_the_events(self):
        output = self.gdb(
            ["start", "break -probe-stap winnow:collection_end"]
            + ["continue", r'printf "ended %d %d\n", $_probe_arg0, $_probe_arg1'] * 4
            + ["info probes stap winnow"], "cli_subject", "collect")
        self.assertEqual(re.findall(r"^ended (\d \d)$", output, re.M), ["1 0", "2 0", "3 1", "4 2"])
        self.assertEqual(set(re.findall(r"^stap +winnow +(\w+)", output, re.M)), {
            f"{what}_{edge}" for what in ("collection", "pause", "phase")
            for edge in ("begin", "end")})

    def test_asan_says_what_died(self):
        report = self.command("cli_vanished_asan", status=1, env={"WINNOW_STRESS": "1"}).stderr
        self.assertIn("AddressSanitizer: use-after-poison", report)
        self.assertRegex(report, r"byte 0 of 16 of a struct session, freed by collection \d+")

    def test_why_alive_from_gdb(self):
        output = self.gdb(["start", "break exit", "continue", "call wn_why_alive(anchor)"],
                          "cli_subject", "list", "3")
        self.assertRegex(output, r"static data of the program\n.* anchor \?> struct node at 0x")

    def test_why_dead_from_gdb(self):
        output = self.gdb(["set environment WINNOW_STRESS=1", "start", "break wn_why_dead",
                           "continue", "delete", "call wn_why_dead(address)"], "vanished")
        self.assertRegex(output, r"of a struct session, freed by collection \d+")


unittest.main()
