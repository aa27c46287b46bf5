"""Drives a headless Chromium by its DevTools protocol, over a pair of pipes."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

CHROMIUM = os.environ.get("PIXMESH_CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --disable-extensions --disable-dev-shm-usage
    --remote-debugging-pipe""".split()
PATIENCE = int(os.environ.get("PIXMESH_PATIENCE", 240))  # seconds; only a failure waits this long
KEY_CODES = {"Enter": 13, "Escape": 27, " ": 32, "PageDown": 34, "End": 35, "ArrowLeft": 37, "ArrowRight": 39}


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        words = [CHROMIUM, *FLAGS, f"--user-data-dir={self.profile.name}"]
        words += ["--no-sandbox"] if os.geteuid() == 0 else []

        # Chromium wants the pipes as its descriptors 3 and 4.
        move_pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh"]
        self.process = subprocess.Popen(
            move_pipes + words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.unread, self.last_id, self.session = b"", 0, None
        self.exceptions, self.requests = [], []

        target = self.send("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.send("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in "Runtime", "Network", "Page":
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 720)

    def close(self):
        self.process.stdin.close()  # which ends it
        try:
            self.process.wait(30)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self.process.stdout.close()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the browser does not answer"
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "the browser has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)

        message = json.loads(text)
        if message.get("method") == "Runtime.exceptionThrown":
            self.exceptions.append(message["params"]["exceptionDetails"])
        if message.get("method") == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"][:200])
        return message

    def send(self, method, **parameters):
        self.last_id += 1
        message = {"id": self.last_id, "method": method, "params": parameters}
        if self.session:
            message["sessionId"] = self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()

        while (reply := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in reply, f"{method}: {reply['error']}"
        return reply["result"]

    def evaluate(self, expression):
        reply = self.send(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True, userGesture=True
        )
        assert "exceptionDetails" not in reply, f"{expression}: {reply['result']}"
        return reply["result"].get("value")

    def wait_for(self, expression):
        """Gives its value, once that is true."""
        deadline = time.monotonic() + PATIENCE
        while not (value := self.evaluate(expression)):
            assert not self.exceptions, self.exceptions
            assert time.monotonic() < deadline, f"never {expression}\n{self.evaluate('document.body.innerText')}"
            time.sleep(0.03)
        return value

    def load(self, method, **parameters):
        self.send(method, **parameters)
        while self.receive().get("method") != "Page.loadEventFired":
            pass

    def open(self, address):
        """A path or a URL, as a new document."""
        self.load("Page.navigate", url=address.resolve().as_uri() if isinstance(address, Path) else address)

    def reload(self):
        self.load("Page.reload")

    def resize(self, width, height, is_phone=False):
        self.send(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=2 if is_phone else 1,
            mobile=is_phone,
        )
        self.send("Emulation.setTouchEmulationEnabled", enabled=is_phone)

    def screenshot(self, path, is_whole=False):
        data = self.send("Page.captureScreenshot", captureBeyondViewport=is_whole)["data"]
        Path(path).write_bytes(base64.b64decode(data))

    @staticmethod
    def find(selector):
        return f"document.querySelector({json.dumps(selector)})"

    def text(self, selector):
        return self.evaluate(f"{self.find(selector)}.textContent")

    def wait_for_text(self, selector, part):
        """Gives all of the element's text, once it shows and has that in it."""
        found = self.find(selector)
        return self.wait_for(
            f"{found}?.checkVisibility() && {found}.textContent.includes({json.dumps(part)}) && {found}.textContent"
        )

    def box_of(self, selector):
        """Once it shows, and has been scrolled into sight."""
        found = self.find(selector)
        self.wait_for(f"{found}?.checkVisibility({{visibilityProperty: true}})")
        return self.evaluate(f"{found}.scrollIntoView({{block: 'nearest'}}), {found}.getBoundingClientRect().toJSON()")

    @staticmethod
    def point_in(box, across, down):
        return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}

    def click(self, selector):
        """With the mouse, so only what is on top gets it."""
        place = self.point_in(self.box_of(selector), 0.5, 0.5)
        for kind in "mousePressed", "mouseReleased":
            self.send("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **place)

    def touch(self, selector, *moments):
        """Each moment has the place of each finger, as shares of the element's sides."""
        box = self.box_of(selector)
        for number, fingers in enumerate(moments):
            points = [{"id": i, **self.point_in(box, *finger)} for i, finger in enumerate(fingers)]
            self.send("Input.dispatchTouchEvent", type="touchMove" if number else "touchStart", touchPoints=points)
        self.send("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])

    def press(self, key):
        text = {"text": "\r"} if key == "Enter" else {}
        self.send("Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=KEY_CODES[key], **text)
        self.send("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=KEY_CODES[key])

    def type(self, selector, text):
        """In the place of what the field holds."""
        self.click(selector)
        self.evaluate(f"{self.find(selector)}.select()")
        self.send("Input.insertText", text=text)

    def choose(self, selector, value):
        found = self.find(selector)
        self.wait_for(f"{found}?.checkVisibility() && {found}.options.length")
        self.evaluate(f"{found}.value = {json.dumps(value)}; {found}.dispatchEvent(new Event('change'))")

    def drop(self, path):
        data = {"items": [], "files": [str(Path(path).resolve())], "dragOperationsMask": 1}
        for kind in "dragEnter", "dragOver", "drop":
            self.send("Input.dispatchDragEvent", type=kind, x=200, y=200, data=data)
