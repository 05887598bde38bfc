"""Snapshots, and the questions that the command answers from them."""

import os
import stat
import unittest
from pathlib import Path

from support import Case

HOSTILE = 'a"b\\c</script>\x1b[31m\né'


class Questions(Case):
    def path_to(self, subject):
        return [(step["edge"], step["ambiguous"], step["name"])
                for step in self.ask("why", "s", subject)["path"]]

    def test_roots_are_named(self):
        self.command("cli_subject", "roots", "s")
        self.assertEqual(self.path_to("behind a word"), [
            (None, False, "static data of the program"),
            ("anchors+8", True, "conservative/32"),
            ("[2]", True, "behind a word")])
        self.assertEqual(self.path_to("by a handle"), [
            (None, False, "uncollectable objects and handles"),
            ("[0]", False, "handle"),
            ("object", False, "by a handle")])
        self.assertEqual(self.path_to("value")[-1], ("(ephemeron's value)", False, "value"))
        self.assertRegex(self.path_to("on a stack")[0][2], r"^stack of thread \d+ \(holder\)$")
        self.assertRegex(self.path_to("thread-local")[0][2], r"^thread-local data of thread \d+")
        self.assertEqual(self.path_to("added")[0][2], "added roots")
        self.assertEqual(self.path_to("listed")[0][2], "roots that the program lists")

    def test_a_root_that_a_libgc_program_pushes(self):
        self.winnow("run", "--snapshot", "s", "cli_libgc_subject")
        self.assertRegex(self.winnow("why", "s", "large").stdout, "roots that the program lists")

    def test_a_count_that_was_never_released(self):
        self.winnow("run", "--snapshot", "s", "cli_subject", "counted")
        self.assertEqual(self.objects_by_type("s"), {"struct owned": 100})
        self.assertEqual(self.path_to("owned")[0][2], "counts held outside the heap")

    def test_by_address(self):
        address = int(self.command("cli_subject", "roots", "s").stdout, 16)
        for inside in 0, 15:
            answer = self.ask("why", "s", hex(address + inside))
            self.assertEqual((answer["type"], answer["address"]), ("behind a word", hex(address)))
        self.assertIn("not a reachable object", self.winnow("why", "s", "0x10", status=1).stderr)
        self.assertIn("no reachable object", self.winnow("why", "s", "absent", status=1).stderr)
        self.assertIn("could be any of", self.winnow("why", "s", "ed", status=1).stderr)

    def test_a_long_list_is_one_step(self):
        self.winnow("run", "--snapshot", "s", "cli_subject", "list", "500000")
        self.assertEqual([(step["edge"], step["repeats"])
                          for step in self.ask("why", "s", "node")["path"]],
                         [(None, 1), ("anchor", 1), ("left", 499998)])
        self.assertEqual(self.ask("top", "s")["types"], [
            {"type": "struct node", "objects": 500000, "bytes": 8e6, "retained_bytes": 8e6}])

    def test_diff_shows_growth_first_and_what_has_gone(self):
        self.winnow("run", "--snapshot", "a", "cli_subject", "named", "old")
        self.winnow("run", "--snapshot", "b", "cli_subject", "list", "11")
        answer = self.ask("diff", "a", "b")
        self.assertEqual([(row["type"], row["objects_gained"], row["bytes"])
                          for row in answer["types"]], [("struct node", 10, 176), ("old", -1, 0)])
        self.assertEqual(answer["bytes_gained"], 144)
        self.assertEqual(self.ask("diff", "a", "a")["types"], [])

    def test_contents_only_when_asked_and_for_the_owner_alone(self):
        Path("s").touch(0o644)
        self.command("cli_subject", "roots", "s")
        self.assertNotIn("secret", Path("s").read_text())
        self.assertEqual(stat.S_IMODE(os.stat("s").st_mode), 0o600)
        self.command("cli_subject", "roots", "s", env={"CONTENTS": "1"})
        self.assertEqual(self.ask("why", "s", "text")["name"], "a secret password")

    def test_names_stay_text(self):
        self.winnow("run", "--snapshot", "s", "cli_subject", "named", HOSTILE.encode() + b"\xff")
        self.assertEqual(self.path_to("struct node")[1:], [
            ("anchor", True, HOSTILE + "\ufffd"), (HOSTILE + "\ufffd", False, "struct node")])
        for words in ("top", "s"), ("why", "s", "struct node"):
            self.assertIn("\\x1b[31m\\x0aé", self.winnow(*words).stdout)


class Running(Case):
    def take_snapshots(self, manner, *options):
        process = self.start("winnow", "run", "-q", *options, "sh", "-c",
                             f"cli_subject linger {manner}; exit $?")
        program = int(process.stdout.readline())
        for asked in [process.pid, program] * 4:
            self.assertEqual(self.ask("snapshot", str(asked), "s")["pid"], program)
            self.assertEqual(self.objects_by_type("s")["marked"], 1000)
        threads = len(os.listdir(f"/proc/{program}/task"))
        self.assertIn("No such file",
                      self.winnow("snapshot", str(program), "absent/s", status=1).stderr)
        process.communicate()
        self.assertEqual(process.returncode, 0)
        return threads

    def test_asleep_and_still_with_one_thread(self):
        self.assertEqual(self.take_snapshots("blocking"), 1)

    def test_busy(self):
        self.take_snapshots("busy", "--verify")

    def test_busy_with_roots_of_its_own(self):
        self.take_snapshots("foreign")

    def test_busy_on_two_threads_under_a_budget(self):
        self.take_snapshots("threads", "--pause", "200us")

    def test_a_process_that_the_command_did_not_start_is_left_alone(self):
        process = self.start("cli_subject", "linger", "blocking")
        process.stdout.readline()
        result = self.winnow("snapshot", str(process.pid), "s", status=1)
        self.assertIn("not using Winnow under 'winnow run'", result.stderr)
        process.communicate()
        self.assertEqual(process.returncode, 0)


unittest.main()
