"""Headless Chromium, driven by the DevTools protocol over a pipe. It can reach no network."""

import json
import os
import subprocess
import tempfile

FLAGS = """--headless --disable-gpu --disable-dev-shm-usage --remote-debugging-pipe
--disable-background-networking --disable-component-update --disable-extensions --no-first-run
--no-proxy-server --hide-scrollbars""".split() + ["--host-resolver-rules=MAP * ~NOTFOUND"]
if os.geteuid() == 0:  # Chromium refuses to start as root otherwise
    FLAGS.append("--no-sandbox")


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *FLAGS,
             f"--user-data-dir={self.profile.name}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0,
            env=os.environ | {"HOME": self.profile.name})
        self.unread = b""
        self.calls = 0
        self.session = None
        self.events = []

    def close(self):
        self.session = None
        self.send("Browser.close")
        self.process.communicate()
        self.profile.cleanup()

    def send(self, method, **parameters):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters}
        if self.session:
            message["sessionId"] = self.session
        data = memoryview(json.dumps(message).encode() + b"\0")
        while data:
            data = data[self.process.stdin.write(data):]

    def receive(self):
        while b"\0" not in self.unread:
            piece = self.process.stdout.read(1 << 20)
            if not piece:
                raise RuntimeError("Chromium has ended, or is not installed")
            self.unread += piece
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message and message.get("sessionId") == self.session:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.send(method, **parameters)
        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, url, scheme="light"):
        """Loads a page in a new tab, which later calls then address."""
        self.session = None
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        attached = self.call("Target.attachToTarget", targetId=target, flatten=True)
        self.session = attached["sessionId"]
        for domain in "Page", "Runtime", "Network", "Log":
            self.call(f"{domain}.enable")
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def run(self, function, *arguments):
        """Calls a JavaScript function, which may be async, and gives its result."""
        answer = self.call("Runtime.evaluate", awaitPromise=True, returnByValue=True,
                           expression=f"globalThis.kept = ({function})(...{json.dumps(arguments)})")
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["exceptionDetails"]["exception"].get("description"))
        return answer["result"].get("value")
