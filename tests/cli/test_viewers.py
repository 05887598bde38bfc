"""The files, in the programs that are meant to read them: Chromium's DevTools, and pprof."""

import re
import tempfile
import unittest
from pathlib import Path

from browser import Browser
from support import Case, load

DEVTOOLS = "devtools://devtools/bundled/devtools_app.html"

# These go through the modules behind the Memory and Performance panels.
LOAD_SNAPSHOT = """async (text) => {
  const { HeapSnapshotProxy, HeapSnapshotModel } =
    await import("./models/heap_snapshot/heap_snapshot.js");
  const { Console } = await import("./core/common/common.js");
  const broken = Promise.withResolvers(), loaded = Promise.withResolvers();
  // Its last parameter is a URL; Chromium 156 has the console before that, and 150 does not.
  const WorkerProxy = HeapSnapshotProxy.HeapSnapshotWorkerProxy;
  const worker = new WorkerProxy(
    (event, data) => event === "BrokenSnapshot" && broken.reject(new Error(data)),
    WorkerProxy.length > 2 ? Console.Console.instance() : undefined);
  const loader = worker.createLoader(1, loaded.resolve);
  globalThis.keptLoader = [worker, loader, broken, loaded];  // or the page may collect them
  await loader.write(text);
  await Promise.race([loader.close(), broken.promise]);
  const snapshot = await Promise.race([loaded.promise, broken.promise]);
  const classes = await snapshot.aggregatesWithFilter(new HeapSnapshotModel.NodeFilter());
  return Object.values(classes).map((row) => [row.name, row.count, row.self, row.maxRet]);
}"""

LOAD_TRACE = """async (events) => {
  const Trace = await import("./models/trace/trace.js");
  const model = Trace.TraceModel.Model.createWithAllHandlers();
  await model.parse(events);
  const threads = Trace.Handlers.Threads.threadsInTrace(model.parsedTrace().data);
  return threads.map((thread) => [thread.name, [...thread.tree.roots]
    .map((node) => [node.entry.name, node.children.map((child) => child.entry.name)])
    .filter(([name]) => name === "pause")]);
}"""

READ_PAGE = """() => {
  const inked = (canvas) => canvas.getContext("2d")
    .getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  return {
    text: document.body.innerText,
    background: getComputedStyle(document.body).backgroundColor.match(/\\d+/g).map(Number),
    canvases: [...document.querySelectorAll("canvas")].filter((one) => one.checkVisibility())
      .map(inked),
    pauses: Chart.getChart("pause-chart")?.data.datasets
      .map((set) => [set.label, set.data.length]),
    images: document.images.length,
  };
}"""


class InChromium(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def read_page(self, path, scheme="light"):
        url = Path(path).resolve().as_uri()
        self.browser.open(url, scheme)
        page = self.browser.run(READ_PAGE)
        self.assertEqual(self.browser.seen("Runtime.exceptionThrown"), [])
        self.assertEqual([request["request"]["url"]
                          for request in self.browser.seen("Network.requestWillBeSent")], [url])
        self.assertTrue(all(page["canvases"]))
        self.assertNotRegex(page["text"], "NaN|undefined|Infinity")
        return page

    def test_devtools_finds_the_same_retained_sizes_and_slices(self):
        self.browser.open(DEVTOOLS)
        self.winnow("run", "--snapshot", "s", "cli_subject", "tangle", "20000")
        ours = [list(row.values()) for row in self.ask("top", "s")["types"]]
        self.assertEqual(len(ours), 8)
        self.assertCountEqual(self.browser.run(LOAD_SNAPSHOT, Path("s").read_text()), ours)

        self.winnow("run", "--trace", "t", "cli_subject", "collect")
        [(track, pauses)] = self.browser.run(LOAD_TRACE, load("t")["traceEvents"])
        self.assertEqual((track, len(pauses)), ("Winnow pauses", 6))
        for _, phases in pauses:
            self.assertLessEqual({"stop", "roots", "mark", "sweep", "resume"}, set(phases))

    def test_the_report_in_light_and_dark(self):
        self.winnow("run", "--pause", "5ms", "--trace", "t", "--snapshot", "s", "cli_subject",
                    "collect")
        self.winnow("report", "t", "s")
        light, dark = (self.read_page("winnow-report.html", scheme) for scheme in ("light", "dark"))
        self.assertGreater(min(light["background"]), 200)
        self.assertLess(max(dark["background"]), 50)
        self.assertEqual([label for label, _ in light["pauses"]],
                         ["Budget", "Generation 0", "Generation 1", "Generation 2"])
        self.assertRegex(light["text"], r"of 6 pauses")
        self.assertRegex(light["text"], r"struct node\s+1,000\s+15.6 KiB\s+15.6 KiB")

    def test_the_report_of_a_compaction(self):
        self.winnow("run", "--trace", "t", "cli_subject", "fragment", "100000")
        maps = self.ask("report", "t")["maps"]
        before, after = maps["before"], maps["after"]
        self.assertEqual(before["live_bytes"], after["live_bytes"])
        self.assertLess(after["used_bytes"][0], before["used_bytes"][0] - 900000)
        self.assertLess(sum(after["holes"]), sum(before["holes"]) / 10)
        self.assertGreaterEqual(before["pinned_bytes"][0], 10 * 16)
        self.assertEqual((before["rows"][0][100], after["rows"][0][100]), ("P", "P"))
        self.winnow("report", "t")
        page = self.read_page("winnow-report.html")
        self.assertRegex(page["text"], "(?s)Before.*After.*Plugs and gaps.*Holes")
        self.assertEqual(len(page["canvases"]), 5 + 2 * len(before["rows"]))

    def test_the_report_of_a_run_with_no_pause(self):
        self.winnow("run", "--report", "r.html", "cli_subject", "list", "1")
        self.assertIn("never had to pause", self.read_page("r.html")["text"])

    def test_names_stay_text(self):
        name = "<!--<script></script><img src=x onerror=alert(1)>"
        self.winnow("run", "--report", "r.html", "cli_subject", "named", name)
        page = self.read_page("r.html")
        self.assertIn(name, page["text"])
        self.assertEqual(page["images"], 0)


class InPprof(Case):
    def test_each_site_gets_its_share(self):
        self.winnow("run", "--profile", "p", "cli_subject", "sites")
        home = self.enterContext(tempfile.TemporaryDirectory())
        table = self.command("go", "tool", "pprof", "-top", "-unit=MB", "p",
                             env={"HOME": home}).stdout
        own = {name: float(size)
               for size, name in re.findall(r"^ *([\d.]+)MB .* (\w+)$", table, re.M)}
        self.assertEqual(set(own), {"small_site", "twin_site", "large_site"}, table)
        self.assertAlmostEqual(sum(own.values()), 1536, delta=300)
        for size in own.values():
            self.assertTrue(200 < size < 900, table)


unittest.main()
