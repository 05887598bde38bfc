"""The three cases of docs/diagnosing.md, step by step."""

import unittest

from support import Case, load


class Guide(Case):
    def test_a_vanished_object(self):
        self.command("vanished")
        self.assertRegex(self.winnow("run", "--stress", "1", "vanished", status=1).stderr,
                         r"of a struct session, freed by collection \d+")
        self.assertEqual(self.winnow("run", "--stress", "1", "vanished", "fixed").stdout,
                         "all sessions are sound\n")

    def test_a_leak_is_found_by_diff_and_why_alone(self):
        server = self.start("winnow", "run", "-q", "leak")
        for requests, snapshot in (1000, "before"), (9000, "after"):
            print(requests, file=server.stdin, flush=True)
            server.stdout.readline()
            self.winnow("snapshot", str(server.pid), snapshot)
        grown = self.ask("diff", "before", "after")["types"][0]
        self.assertEqual(grown["objects_gained"], 9000)
        path = self.ask("why", "after", grown["type"])["path"]
        self.assertEqual([step["edge"] for step in path],
                         [None, "server", "on_shutdown", "next", "request", "body"])
        self.assertEqual(path[2]["objects_beyond"], 9950)
        self.assertEqual(server.communicate("1\n")[0], "served 10001\n")

    def test_a_long_pause_becomes_slices(self):
        for budget, sliced in ("0", False), ("1ms", True):
            self.winnow("run", "--pause", budget, "--trace", "t", "--report", "r.html", "pause")
            inside = most = 0
            for event in load("t")["traceEvents"]:
                if event["name"] == "generation 2":
                    inside = int(event["ph"] == "b")
                inside += inside and event["name"] == "pause"
                most = max(most, inside)
            self.assertEqual(most > 1, sliced)


unittest.main()
