"""Executes the example notebook in a Jupyter kernel, and checks what it shows."""

import os
import sys
import unittest

import nbformat
from harness import ROOT, SANITIZED, Case
from ipykernel.kernelspec import write_kernel_spec
from nbclient import NotebookClient

NOTEBOOK = ROOT / "examples/rotation.ipynb"


class Notebook(Case):
    @unittest.skip("the command cannot export a page yet")
    @unittest.skipIf(SANITIZED, "it uses the library only as the other tests do")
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


if __name__ == "__main__":
    unittest.main()
