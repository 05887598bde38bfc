"""winnow run, and the files and logs that the library writes for it."""

import os
import re
import resource
import signal
import subprocess
import unittest
from pathlib import Path

from support import ROOT, Case, collections_in, load

SIX = [0, 0, 1, 2, 2, 2]


class Running(Case):
    def test_summary_counts_by_generation_and_reason(self):
        summary = self.summary("cli_subject", "collect")
        self.assertEqual(summary["collections"], [2, 1, 3])
        self.assertEqual(summary["reasons"]["request"], 6)
        self.assertEqual(summary["pauses"], 6)
        self.assertEqual(summary["allocated_bytes"], 16000)
        self.assertGreater(summary["peak_heap_bytes"], 16000)
        text = self.winnow("run", "cli_subject", "collect").stderr
        self.assertIn("6: 2 of generation 0, 1 of generation 1, 3 of generation 2", text)

    def test_arguments_input_and_status_pass_through(self):
        script = 'cat; printf "<%s>" "$@"; exit 7'
        result = self.winnow("run", "sh", "-c", script, "sh", "--help", "a b", "", status=7,
                             input="in")
        self.assertEqual(result.stdout, "in<--help><a b><>")
        self.assertIn("nothing loaded Winnow", result.stderr)

    def test_signals_pass_through(self):
        script = 'trap "echo caught" USR1; echo ready; while :; do sleep 0.01; done'
        process = self.start("winnow", "run", "sh", "-c", script, stderr=subprocess.DEVNULL)
        self.assertEqual(process.stdout.readline(), "ready\n")
        process.send_signal(signal.SIGUSR1)
        self.assertEqual(process.stdout.readline(), "caught\n")
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)

    def test_a_crash_leaves_the_summary_and_a_whole_trace(self):
        summary = self.summary("--trace", "t.json", "cli_subject", "collect", "abort",
                               status=-signal.SIGABRT)
        self.assertEqual(summary["collections"], [2, 1, 3])
        self.assertEqual(collections_in("t.json"), SIX)

    def test_a_missing_program(self):
        result = self.winnow("run", "./absent", status=127)
        self.assertEqual(result.stderr, "winnow: cannot run ./absent: No such file or directory\n")

    def test_a_libgc_program_runs_on_winnow(self):
        self.assertEqual(self.command("cli_libgc_subject", "which").stdout, "libgc\n")
        self.assertEqual(self.winnow("run", "cli_libgc_subject", "which").stdout, "Winnow\n")

    def test_settings_reach_the_library(self):
        self.assertEqual(self.summary("--stress", "10", "cli_subject", "list", "100")
                         ["reasons"]["stress"], 10)
        self.winnow("run", "--pause", "0.5 ms", "--trace", "t.json", "cli_subject", "collect")
        self.assertEqual({event["args"]["budget_ns"] for event in load("t.json")["traceEvents"]
                          if event["name"] == "pause"}, {500000})

    def test_a_faulty_setting_starts_nothing(self):
        for option in "--max-heap", "--pause", "--markers", "--tracking", "--stress":
            result = self.winnow("run", option, "lots", "touch", "ran", status=2)
            self.assertRegex(result.stderr, f"{option} takes .*, not 'lots'")
        self.assertEqual(os.listdir(), [])

    def test_the_session_folder_goes(self):
        self.winnow("run", "cli_subject", "collect", env={"TMPDIR": os.getcwd()})
        self.assertEqual(os.listdir(), [])

    def test_the_man_page_has_every_option(self):
        page = (ROOT / "cli/winnow.1").read_text().replace("\\-", "-")
        commands = re.findall(r"^  ([a-z]+)  ", self.winnow("--help").stdout, re.M)
        self.assertEqual(len(commands), 7)
        for command in commands:
            self.assertIn(f".SS {command}\n", page)
            options = set(re.findall(r"--[a-z-]+", self.winnow(command, "--help").stdout))
            self.assertIn("--json", options)
            for option in options - {"--usage", "--version"}:
                self.assertIn(option, page)


class Processes(Case):
    def traces(self):
        return sorted(collections_in(path) for path in Path().glob("t.*json"))

    def test_each_process_of_a_script_has_its_own_files(self):
        script = "cd /; cli_subject named x; cli_subject collect; exec cli_subject collect"
        summary = self.summary("--trace", "t.json", "--snapshot", "s.heapsnapshot", "sh", "-c",
                               script)
        self.assertEqual(summary["collections"], [4, 2, 7])
        self.assertEqual(collections_in("t.json"), [2])
        self.assertEqual(self.traces(), [SIX, SIX, [2]])
        self.assertEqual([self.objects_by_type(process["snapshot"])["struct node"]
                          for process in summary["processes"]], [1, 1000, 1000])

    def test_forked_children_count_and_trace_only_their_own(self):
        summary = self.summary("--trace", "t.json", "cli_subject", "forks")
        self.assertEqual([process["collections"][2] for process in summary["processes"]], [1, 2, 3])
        self.assertEqual(self.traces(), [[2], [2, 2], [2, 2, 2]])

    def test_without_the_command_a_file_in_use_is_left_alone(self):
        env = {"WINNOW_TRACE": "t.json"}
        first = self.start("cli_subject", "linger", "blocking", env=os.environ | env)
        first.stdout.readline()
        self.command("cli_subject", "collect", env=env)
        first.communicate()
        self.assertEqual(self.traces(), [[], SIX])

    def test_the_process_id_in_a_name(self):
        process = self.start("cli_subject", "collect", env=os.environ | {"WINNOW_TRACE": "t%p"})
        process.communicate()
        self.assertEqual(collections_in(f"t{process.pid}"), SIX)

    def test_a_program_may_close_and_reuse_descriptors(self):
        self.winnow("run", "--trace", "t.json", "--snapshot", "s", "cli_subject", "close", "own")
        self.assertEqual(Path("own").read_bytes(), b"")
        self.assertEqual(collections_in("t.json"), [2, 2])
        self.ask("top", "s")


class Unwritable(Case):
    def test_the_program_goes_on(self):
        for option in "--trace", "--snapshot", "--profile", "--report", "--summary":
            for path, cause in (("absent/file", "No such file"), ("/dev/full", "No space left")):
                result = self.winnow("run", option, path, "cli_subject", "collect", "5", status=5)
                self.assertEqual(len(re.findall(f"cannot write .*{path}: {cause}", result.stderr)),
                                 1, result.stderr)

    def test_a_trace_that_runs_out_of_room_stays_whole(self):
        result = self.command(
            "cli_subject", "collect", "5", status=5, env={"WINNOW_TRACE": "t.json"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)))
        self.assertIn("File too large", result.stderr)
        self.assertIn(collections_in("t.json"), [SIX[:count] for count in range(1, 6)])


class Logs(Case):
    def test_a_line_for_each_collection_and_one_at_exit(self):
        lines = self.command("cli_subject", "collect", env={"WINNOW_LOG": "1"}).stderr.splitlines()
        self.assertEqual(len(lines), 7)
        for number, generation in enumerate(SIX):
            self.assertRegex(lines[number], f"^winnow: collection={number + 1} "
                             f'generation={generation} reason="request" .* after_kib=15 ')
        self.assertRegex(lines[6], r"^winnow: pauses=6 longest_ms=\d+\.\d+$")

    def test_verbose_lists_what_is_freed(self):
        log = self.winnow("run", "--log=verbose", "cli_subject", "fragment", "300").stderr
        freed = re.findall(r"^winnow: freed=(0x\w+) bytes=16 by=1 type=struct node$", log, re.M)
        self.assertEqual(len(freed), len(set(freed)))
        self.assertTrue(150 < len(freed) < 250, len(freed))

    def test_silence_by_default(self):
        self.assertEqual(self.command("cli_subject", "collect").stderr, "")


unittest.main()
