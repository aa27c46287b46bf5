"""Holds the includes to the table of folders in docs/architecture.md."""

import graphlib
import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def table_of_folders():
    """Each folder, and those that the manual lets it use."""
    rows = re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.M)
    return {folder: set(re.findall(r"`([\w/]+)`", uses)) for folder, uses in rows}


def includes():
    for folder in table_of_folders():
        for path in (ROOT / folder).rglob("*.[ch]"):
            for included in re.findall(r'^#include "(.*)"', path.read_text(), re.M):
                yield path.relative_to(ROOT), Path(included)


def allowed(folder, table):
    """A folder may also use what those that it uses may use."""
    direct = table[folder.split("/")[0]]
    return direct.union(*(allowed(other, table) for other in direct))


class Layers(unittest.TestCase):
    def test_the_table_has_every_folder_of_source(self):
        sources = [*ROOT.glob("*/**/*.h"), *ROOT.glob("*/**/*.py")]
        with_source = {path.relative_to(ROOT).parts[0] for path in sources}
        others = {name for name in with_source if name.startswith("build")} | {"tests", "bench", "examples"}
        self.assertEqual(with_source - others, set(table_of_folders()))

    def test_a_file_includes_only_what_its_folder_may_use(self):
        table = table_of_folders()
        strays = [
            f"{path} includes {included}"
            for path, included in includes()
            if not any(included.is_relative_to(f) for f in {path.parts[0]} | allowed(path.parts[0], table))
        ]
        self.assertEqual(strays, [])

    def test_no_folders_or_subfolders_use_each_other(self):
        uses = {}
        for path, included in includes():
            if path.parent != included.parent:
                uses.setdefault(str(path.parent), set()).add(str(included.parent))
        graphlib.TopologicalSorter(uses).prepare()  # raises an error that names the cycle

    def test_no_two_headers_define_one_type_name(self):
        homes = {}
        for folder in table_of_folders():
            for path in (ROOT / folder).rglob("*.h"):
                # A struct's body, an enum, or a name for another type; but no forward declaration.
                pattern = r"^(?:\} (\w+);|struct (\w+) \{|typedef (?!struct \w+ \w+;).*?(px_\w+)(?:;|\(.*))$"
                for names in re.findall(pattern, path.read_text(), re.M):
                    homes.setdefault("".join(names), set()).add(str(path.relative_to(ROOT)))
        self.assertIn("px_program", homes)
        self.assertEqual({name: paths for name, paths in homes.items() if len(paths) > 1}, {})


if __name__ == "__main__":
    unittest.main()
