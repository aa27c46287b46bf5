"""pixmesh graph: its model against the run's report, and its files."""

import json
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from harness import ROOT, Case, read_with_opencv

EDGES = ROOT / "examples/edges.pipe"


class Graph(Case):
    def model(self, *words):
        self.pixmesh("graph", *words, "-o", "g.json")
        return json.loads(Path("g.json").read_text())

    def test_a_pipelines_operators_and_planes(self):
        graph = self.model(EDGES, "--frame", "32x16")
        names = [node["name"] for node in graph["nodes"]]
        self.assertCountEqual(
            [(names[p["from"]], names[p["to"]], p["type"]) for p in graph["planes"]],
            [
                ("photo", "gaussian", "u8"),
                ("gaussian", "sobel", "i32"),
                ("sobel", "comparison", "i32"),
                ("comparison", "edges", "u8"),
                ("comparison", "select", "i32"),
                ("gaussian", "select", "i32"),
                ("select", "outlined", "u8"),
            ],
        )
        self.assertEqual({(p["width"], p["height"]) for p in graph["planes"]}, {(32, 16)})
        blur = graph["nodes"][names.index("gaussian")]
        self.assertEqual((blur["attributes"], blur["moves"]), ({"size": "5"}, 8))

    def test_a_state_is_read_and_goes_on_to_the_next_frame(self):
        Path("a.pipe").write_text("pipe 2\ninput a\nstate s = 0\ns = max(s, a)\noutput b = s\n")
        Path("b.pipe").write_text(Path("a.pipe").read_text().replace("= 0", "= a / 2"))
        Path("c.pxs").write_text(
            ".pixmesh 2\n.input a\n.output b\n.state s\nin r1, a\nmax s, s, r1\nout b, s\n"
        )
        for program in "a.pipe", "b.pipe", "c.pxs":
            graph = self.model(program, "--frame", "8x8")
            (state,) = (node["id"] for node in graph["nodes"] if node["kind"] == "state")
            self.assertEqual([p["to"] for p in graph["planes"] if p["state"]], [state], program)
            self.assertIn(state, [p["from"] for p in graph["planes"]], program)

    def test_nodes_add_up_to_the_report(self):
        np.save("a.npy", self.noise(20, 20, 3))
        for words in [
            ["harris"],
            ["sobel", "--mesh", "8x8"],
            ["warp", "--rotate", 35],
            ["warp", "--rotate", 35, "--method", "queued", "--interp", "nearest"],
            [ROOT / "examples/life.pxs"],
        ]:
            with self.subTest(words):
                nodes = self.model(*words, "a.npy")["nodes"]
                report = self.report(*words, "a.npy")
                self.assertEqual(sum(n["cycles"] for n in nodes), report["cycles"]["total"])
                self.assertEqual(sum(n["moves"] for n in nodes), report["moves"])

    def test_names_stay_text(self):
        name = r"<b>&amp; \N {x|y}"
        Path("p.pxs").write_text(
            f'.input a\n.output b\nin r0, a\n.region "{name}"\nadd r0, r0, 1\nout b, r0\n'
        )
        self.assertIn(name, [node["name"] for node in self.model("p.pxs")["nodes"]])
        self.pixmesh("graph", "p.pxs", "-o", "g.svg")
        self.assertIn(name, [element.text for element in ElementTree.parse("g.svg").iter()])

    def test_pictures_and_dot(self):
        self.assertEqual(self.pixmesh("graph", EDGES).stdout.count("->"), 7)
        self.pixmesh("graph", EDGES, "-o", "g.png")
        self.assertLess(read_with_opencv("g.png")[..., :3].min(), 60)
        self.refuses("graph", EDGES, "-o", "g.txt", saying=".dot or .json", status=2)


if __name__ == "__main__":
    unittest.main()
