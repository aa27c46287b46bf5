"""Executes the example notebook in a Jupyter kernel, and checks what it shows."""

import os
import sys
import unittest
from pathlib import Path

import nbformat
from browser import CHROMIUM, Browser
from harness import HAS_PAGE, ROOT, SANITIZED, Case
from ipykernel.kernelspec import write_kernel_spec
from nbclient import NotebookClient

NOTEBOOK = ROOT / "examples/rotation.ipynb"
SKIPPED = 77


class Notebook(Case):
    def test_it_runs_and_shows_the_picture_the_player_and_the_plots(self):
        notebook = nbformat.read(NOTEBOOK, 4)
        self.assertEqual([cell for cell in notebook.cells if cell.get("outputs")], [])

        # The kernel is this very Python, whichever others the user has registered.
        os.makedirs("kernels")
        write_kernel_spec("kernels/own", {"argv": [sys.executable, "-m", "ipykernel", "-f", "{connection_file}"]})
        os.environ["JUPYTER_PATH"] = os.environ["IPYTHONDIR"] = os.getcwd()
        NotebookClient(notebook, kernel_name="own", timeout=300).execute(cwd=NOTEBOOK.parent)

        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        shown = [output.data for output in outputs if "data" in output]
        html = "".join(data.get("text/html", "") for data in shown)
        for part in "data:image/png", "transfer", "<iframe", "gather":
            self.assertIn(part, html)
        self.assertEqual(sum("image/png" in data for data in shown), 2)
        self.assertNotIn("Warning", "".join(output.get("text", "") for output in outputs))

        with self.subTest("the player"):
            self.assert_plays(html)

    def assert_plays(self, html):
        """Its frame is sandboxed, so it has no storage and no address, and a process of its own."""
        if not CHROMIUM:
            self.skipTest("there is no Chromium")
        Path("outputs.html").write_text(html)
        browser = Browser()
        self.addCleanup(browser.close)
        browser.open(Path("outputs.html"))

        [frame] = [target for target in browser.send("Target.getTargets")["targetInfos"] if target["type"] == "iframe"]
        browser.session = browser.send("Target.attachToTarget", targetId=frame["targetId"], flatten=True)["sessionId"]
        browser.send("Runtime.enable")

        cycle = f"parseInt({browser.find('#cycle')}?.textContent.slice('Cycle '.length))"
        browser.wait_for(f"{cycle} === 0")
        browser.evaluate(f"{browser.find('#play')}.click()")
        browser.wait_for(f"{cycle} > 0")
        self.assertEqual(browser.exceptions, [])


if __name__ == "__main__":
    if SANITIZED or not HAS_PAGE:
        print("This needs the web page, and uses the library only as the other tests do under the sanitizers.")
        sys.exit(SKIPPED)
    unittest.main()
