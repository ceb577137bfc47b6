"""Turns the JSON of scripts/bench into the table and the plot of docs/performance.md.

python3 bench/report.py results.json
"""

import json
import math
import re
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
COLOURS = {"f16": "#0072b2", "bf16": "#e69f00", "f32": "#009e73"}


@dataclass
class Result:
    label: str
    dtype: str
    seconds: float
    peer_seconds: float
    group: str

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.seconds

    def cells(self) -> list[str]:
        return [self.dtype, f"{self.seconds * 1e6:.1f}", f"{self.peer_seconds * 1e6:.1f}", f"{self.speedup:.3f}"]


def read(path: Path) -> list[Result]:
    results = []
    for row in json.loads(path.read_text(encoding="utf-8"))["rows"]:
        label = f"{row['op']} {'x'.join(map(str, row['shape']))}"
        label += "" if row["path"] == "auto" else f", {row['path']}"
        label += "" if row["tail"] == "none" else f", {row['tail']}"
        results.append(Result(label, row["dtype"], row["seconds"], row["peer_seconds"], row["group"]))
    return results


def by_label(results: list[Result]) -> dict[str, list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        label = result.label if result.group == "fixed" else f"gemm, {result.group} shapes"
        groups.setdefault(label, []).append(result)
    return groups


def table(results: list[Result]) -> str:
    lines = ["| Operation | Type | Bankshot, µs | Peer, µs | Speed-up |", "|---|---|--:|--:|--:|"]
    for label, group in by_label(results).items():
        if group[0].group != "fixed":
            speedups = [result.speedup for result in group]
            types = ", ".join(sorted({result.dtype for result in group}))
            figures = f"mean {statistics.geometric_mean(speedups):.2f}, worst {min(speedups):.2f}"
            lines.append(f"| {label} ({len(group)}) | {types} | | | {figures} |")
        else:
            columns = zip(*(result.cells() for result in group), strict=True)
            lines.append(f"| {label} | " + " | ".join(" / ".join(column) for column in columns) + " |")
    return "\n".join(lines)


def plot(results: list[Result]) -> str:
    groups = by_label(results)
    width, top, pitch = 820, 40, 20
    bottom = top + pitch * len(groups)

    def x(speedup: float) -> float:
        return round(240 + 155 * math.log2(speedup / 0.5), 1)

    shapes = [f'<rect width="{width}" height="{bottom + 45}" fill="white"/>']
    for tick in (0.5, 0.75, 1, 1.5, 2, 3, 4, 6):
        shapes.append(f'<path d="M{x(tick)} {top - 10}V{bottom}" stroke="{"#222" if tick == 1 else "#ddd"}"/>')
        shapes.append(f'<text x="{x(tick)}" y="{bottom + 15}" text-anchor="middle">{tick}x</text>')
    shapes.append(f'<text x="{x(1.75)}" y="{bottom + 35}" text-anchor="middle">speed-up over the peer</text>')
    for i, (dtype, colour) in enumerate(COLOURS.items()):
        shapes.append(f'<text x="{240 + 60 * i}" y="18" fill="{colour}">● {dtype}</text>')
    for i, (label, group) in enumerate(groups.items()):
        y = top + pitch * i
        shapes.append(f'<text x="230" y="{y + 4}" text-anchor="end">{label}</text>')
        for result in group:
            shapes.append(f'<circle cx="{x(result.speedup)}" cy="{y}" r="4" fill="{COLOURS[result.dtype]}b0"/>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 45}"'
    head += ' font-family="sans-serif" font-size="12">'
    return "\n".join([head, *shapes, "</svg>\n"])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    results = read(Path(sys.argv[1]))
    page = DOCS / "performance.md"
    old_table = re.compile(r"^\| Operation .*?(?=\n\n)", re.MULTILINE | re.DOTALL)
    page.write_text(old_table.sub(table(results), page.read_text(encoding="utf-8")), encoding="utf-8")
    (DOCS / "performance.svg").write_text(plot(results), encoding="utf-8")


if __name__ == "__main__":
    main()
