"""What the library says of its kernels, its machines and any program."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from ._library import present, px

_CATALOGUE = json.loads(present(px.describe_catalogue()))
_SUMMARY_COLUMN = 20


def keyword(name: str) -> str:
    """The library takes names in any letter case, and with - or _."""
    return name.lower().replace("-", "_")


@dataclass(frozen=True)
class Parameter:
    """A keyword that a program takes. `default` is as the command would be given it."""

    name: str
    kind: str  # integer, real, reals, size, choice, flag, text or table
    summary: str
    default: str | None
    choices: list[str]

    def __str__(self) -> str:
        default = "" if self.default is None else f" (default {self.default})"
        choices = f"; one of {', '.join(self.choices)}" if self.choices else ""
        return f"{self.summary or self.kind}{choices}{default}"


@dataclass(frozen=True, repr=False)
class Description:
    """A program's declarations. Inputs and outputs map names to summaries, the main one first."""

    name: str
    summary: str
    inputs: dict[str, str]
    parameters: dict[str, Parameter]
    outputs: dict[str, str]

    def __repr__(self) -> str:
        title = f"{self.name}: {self.summary}" if self.summary else self.name
        sections: dict[str, Mapping[str, object]] = {
            "Inputs": self.inputs,
            "Parameters": self.parameters,
            "Outputs": self.outputs,
        }
        return "\n\n".join([title, *(section(*item) for item in sections.items() if item[1])])


def section(heading: str, entries: Mapping[str, object]) -> str:
    lines = [f"{heading}:"]
    for name, entry in entries.items():
        line = f"  {name} ".ljust(_SUMMARY_COLUMN) + str(entry)
        lines.append(textwrap.fill(line, 96, subsequent_indent=" " * _SUMMARY_COLUMN))
    return "\n".join(lines)


def _summaries(entries: Iterable[Any]) -> dict[str, str]:
    return {entry["name"]: entry["summary"] for entry in entries}


def _parameters(entries: Iterable[Any]) -> dict[str, Parameter]:
    return {keyword(entry["name"]): Parameter(**entry) for entry in entries}


def parse_description(text: bytes) -> Description:
    found = json.loads(text)
    inputs, outputs = _summaries(found["inputs"]), _summaries(found["outputs"])
    parameters = _parameters(found["parameters"])
    return Description(found["name"], found["summary"], inputs, parameters, outputs)


OPTIONS = _parameters(_CATALOGUE["options"])
MACHINE_KEYS = _parameters(_CATALOGUE["machine_keys"])


def kernels() -> dict[str, str]:
    """Each built-in kernel's name and summary."""
    return _summaries(_CATALOGUE["kernels"])


def machines() -> dict[str, str]:
    """Each preset machine's name and summary."""
    return _summaries(_CATALOGUE["machines"])


def overview() -> str:
    keys = textwrap.fill(", ".join(MACHINE_KEYS), 96, initial_indent="  ", subsequent_indent="  ")
    sections = [
        section("Kernels", kernels()),
        section("Machines", machines()),
        section("Options of every run", OPTIONS),
        f"Keys of a machine, which are options too:\n{keys}",
    ]
    return "\n\n".join(sections)
