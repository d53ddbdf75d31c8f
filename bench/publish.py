"""Writes the benchmarks' figures into docs/measurements/speed.md, its chart and the README."""

import math
import os
import platform
import re
from html import escape
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import cpuinfo
import datasets

import textsim

ROOT = Path(__file__).parent.parent
PEERS = [
    "scikit-learn",
    "sp_matmul_rs",
    "bm25s",
    "numba",
    "RapidFuzz",
    "lev-rs",
    "SymSpellCppPy",
    "edlib",
    "jiwer",
    "sassy-rs",
    "polars-ds",
    "pandas",
    "DuckDB",
    "PySpark",
    "Splink",
    "rensa",
]
# The page's sections, each with the benchmark files that fill it.
AREAS = {
    "Documents": ["vectors", "documents", "phrases", "ranking", "near_duplicates"],
    "Files and commands": ["commands", "pages", "reading"],
    "Scoring strings": ["strings", "edit_measures", "ratios", "adapters"],
    "Searching strings": ["search", "lookup", "find"],
    "Records and Spark": ["linkage", "spark"],
}
UNITS = {"s": [("s", 1), ("ms", 1e-3), ("µs", 1e-6)], "bytes": [("GB", 1e9), ("MB", 1e6)]}


class Race(NamedTuple):
    job: str
    ours: float  # seconds
    peer: str
    theirs: float  # seconds for the whole job
    peer_share: float  # of the job, which the peer really did
    target: float | None
    in_readme: bool
    area: str  # the benchmark's file

    @property
    def ratio(self):
        return self.theirs / self.ours

    @property
    def missed(self):
        return self.target is not None and self.ratio < self.target


class Limit(NamedTuple):
    job: str
    measured: float
    most: float
    unit: str

    @property
    def missed(self):
        return self.measured > self.most


def amount(value, unit="s"):
    name, size = next((pair for pair in UNITS[unit] if value >= pair[1]), UNITS[unit][-1])
    return f"{value / size:.3g} {name}"


def times(ratio):
    return f"{ratio:,.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}×"


def peer_of(race):
    scaled = f", scaled up from {100 * race.peer_share:.2g}% of the job"
    return race.peer + scaled * (race.peer_share < 1)


def table(header, alignment, rows):
    return "\n".join([f"| {header} |", f"|{alignment}|", *(f"| {' | '.join(row)} |" for row in rows)])


def race_table(races):
    rows = ((row.job, amount(row.ours), peer_of(row), amount(row.theirs), times(row.ratio)) for row in races)
    return table("Job | textsim | Compared with | Its time | Ratio", "---|--:|---|--:|--:", rows)


def limit_table(limits):
    return table("Job | Measured", "---|--:", ((row.job, amount(row.measured, row.unit)) for row in limits))


def beside_targets(races, limits):
    """Lines for the terminal. The manual shows no targets."""
    for row in races:
        yield f"{'MISSED' * row.missed:6} {times(row.ratio)}, target {row.target}×: {row.job}"
    for row in limits:
        measured, most = amount(row.measured, row.unit), amount(row.most, row.unit)
        yield f"{'MISSED' * row.missed:6} {measured}, at most {most}: {row.job}"


def setup():
    return (
        f"- Machine: {os.cpu_count()} cores of {cpuinfo.get_cpu_info()['brand_raw']}, {platform.system()}, "
        f"Python {platform.python_version()}, vectors of {textsim.build_info()['simd']} bits.\n"
        f"- Peers: {', '.join(f'{name} {version(name)}' for name in PEERS)}.\n"
        f"- Data: {'the public sets' if datasets.FOLDER else 'the stand-ins'} described below."
    )


def chart(races):
    """Bars on a logarithmic axis, as the lines of an SVG file."""
    labels, bars, row_height, top = 500, 330, 26, 44
    decades = max(math.ceil(math.log10(max(race.ratio for race in races))), 1)
    width, bottom = labels + bars + 60, top + row_height * len(races)

    def across(ratio):
        return round(labels + bars * math.log10(ratio) / decades)

    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 30}" width="{width}"'
    yield ' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>'
    yield f'<text x="{width - 20}" y="24" text-anchor="end" font-weight="bold">'
    yield "Times as fast as the fastest peer</text>"
    for ratio in (10**decade for decade in range(decades + 1)):
        yield f'<path d="M{across(ratio)} {top}V{bottom}" stroke="#ccc"/>'
        yield f'<text x="{across(ratio)}" y="{bottom + 18}" text-anchor="middle">{ratio:,}×</text>'
    for number, race in enumerate(races):
        y, end = top + row_height * number + row_height // 2, across(race.ratio)
        label = escape(race.job.replace("`", ""))
        yield f'<text x="{labels - 10}" y="{y + 4}" text-anchor="end">{label}</text>'
        yield f'<path d="M{labels} {y}H{end}" stroke="#2b6cb0" stroke-width="14"/>'
        yield f'<text x="{end + 6}" y="{y + 4}">{times(race.ratio)}</text>'
    yield "</svg>\n"


def replace_block(path, name, text):
    """Replace what stands between `<!-- name -->` and `<!-- end -->`."""
    block = re.compile(f"<!-- {name} -->.*?<!-- end -->", re.DOTALL)
    page, count = block.subn(lambda _: f"<!-- {name} -->\n\n{text}\n\n<!-- end -->", path.read_text("utf-8"))
    assert count == 1, f"{path} must have one block named {name}"
    path.write_text(page, "utf-8")


def write_docs(races, limits):
    page, few = ROOT / "docs" / "measurements" / "speed.md", [race for race in races if race.in_readme]
    order = [area for areas in AREAS.values() for area in areas]
    races = sorted(races, key=lambda race: order.index(race.area))
    tables = (
        f"### {name}\n\n{race_table(race for race in races if race.area in areas)}"
        for name, areas in AREAS.items()
    )
    replace_block(page, "races", "\n\n".join(tables))
    replace_block(page, "limits", limit_table(limits))
    replace_block(page, "setup", setup())
    (ROOT / "docs" / "images" / "speed.svg").write_text("\n".join(chart(few)), "utf-8")
    rows = ((race.job, times(race.ratio), peer_of(race)) for race in few)
    replace_block(ROOT / "README.md", "races", table("Job | Times as fast | As", "---|--:|---", rows))
