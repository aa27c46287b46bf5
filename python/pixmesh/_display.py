"""A result, for a terminal and for a notebook."""

from __future__ import annotations

import base64
import math
import tempfile
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

from ._images import Array, write

Report = Mapping[str, Any]

_LONGEST_SIDE_KEPT = 1024  # of a picture in the page, which a notebook's file then holds
_SIDE_SHOWN = 320
_ROWS_SHOWN = 8
_BAR_CHARACTERS = 30
_BAR_PIXELS = 160


def _title(report: Report) -> str:
    where = f"the {report['machine']} machine"
    if "stream" not in report:
        where = "a {width}x{height} mesh of ".format(**report["mesh"]) + where
    return f"{report['program']} on {where}: {report['cycles']['total']:,} cycles"


def _causes(report: Report) -> list[tuple[str, int, float]]:
    """Each cause, its cycles, and their share."""
    cycles = report["cycles"]
    total = max(cycles["total"], 1)
    return [(cause, count, count / total) for cause, count in cycles.items() if cause != "total"]


def _costs(report: Report) -> str:
    costs = [f"{1000 * report['simulated_seconds']:.3g} ms"]
    if "video" in report:
        costs.insert(0, f"{report['video']['frames']:,} frames")
    if "stream" not in report:
        costs.append(f"{1000 * report['energy_joules']['total']:.3g} mJ")
        costs.append(f"{report['moves']:,} moves")
        costs.append(f"{report['utilization']:.0%} of PEs active")
    if lost := report.get("resample", {}).get("lost"):
        costs.append(f"{lost:,} pixels lost")
    return ", ".join(costs)


def _caption(name: str, array: Array) -> str:
    if array.dtype.names:
        return f"{name}: {len(array):,} rows of {', '.join(array.dtype.names)}"
    return f"{name}: {array.dtype} {array.shape}"


def as_text(outputs: Mapping[str, Array], report: Report) -> str:
    lines = [_title(report)]
    for cause, count, share in _causes(report):
        bar = "#" * round(share * _BAR_CHARACTERS)
        lines.append(f"  {cause:<9}{count:>14,} {share:6.1%}  {bar}".rstrip())
    lines.append(f"  {_costs(report)}")
    lines.extend(f"  {_caption(name, array)}" for name, array in outputs.items())
    return "\n".join(lines)


def _picture(array: Array) -> str:
    step = math.ceil(max(array.shape[:2]) / _LONGEST_SIDE_KEPT)
    with tempfile.TemporaryDirectory(prefix="pixmesh-") as folder:
        path = Path(folder, "picture.png")
        write(path, array[::step, ::step])
        data = base64.b64encode(path.read_bytes()).decode()

    zoom = _SIDE_SHOWN / max(array.shape[:2])
    height, width = (max(round(zoom * side), 8) for side in array.shape[:2])
    style = ' style="image-rendering:pixelated"' if zoom > 1 else ""
    source = f"data:image/png;base64,{data}"
    return f'<img src="{source}" width="{width}" height="{height}" alt="the output"{style}>'


def _rows(table: Array) -> str:
    lines = ["".join(f"<th>{escape(name)}</th>" for name in table.dtype.names or ())]
    for row in table[:_ROWS_SHOWN]:
        lines.append("".join(f"<td>{value!s}</td>" for value in row))
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"


def _figure(name: str, array: Array, is_video: bool) -> str:
    caption = _caption(name, array)
    if array.dtype.names:
        body = _rows(array)
    elif is_video:
        body, caption = _picture(array[-1]), f"{caption}, the last frame"
    else:
        body = _picture(array)
    return f"<div>{body}<div><small>{escape(caption)}</small></div></div>"


def _chart(report: Report) -> str:
    rows = "".join(
        f"<tr><td>{escape(cause)}</td><td>{count:,}</td><td>{share:.1%}</td><td>"
        f'<div style="width:{share * _BAR_PIXELS:.0f}px;height:1em;background:#3b82c4"></div>'
        "</td></tr>"
        for cause, count, share in _causes(report)
    )
    table = f'<table style="text-align:right;border-spacing:0.6em 0.2em">{rows}</table>'
    return f"<div><b>{escape(_title(report))}</b>{table}<small>{_costs(report)}</small></div>"


def as_html(outputs: Mapping[str, Array], report: Report) -> str:
    figures = "".join(_figure(name, array, "video" in report) for name, array in outputs.items())
    # Those classes keep a notebook from typesetting what lies between two $ in a user's names.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="display:flex;flex-wrap:wrap;gap:1.5em">'
        f"{figures}{_chart(report)}</div>"
    )
