"""Draws the ratios that `pytest bench --table ROWS.json` saved, as an SVG file on standard output.

    python bench/chart.py ROWS.json "TF-IDF" "neighbours of every" > docs/speed.svg

Each word after the file picks the first job whose name holds it. With none, every job is drawn.
"""

import json
import math
import sys
from html import escape
from pathlib import Path

LABELS, BARS, ROW, TOP = 470, 330, 26, 44


def draw(rows):
    ratios = [row["theirs"] / row["ours"] for row in rows]
    decades = max(math.ceil(math.log10(max(ratios))), 1)
    width, bottom = LABELS + BARS + 60, TOP + ROW * len(rows)

    def across(ratio):
        return round(LABELS + BARS * math.log10(ratio) / decades)

    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 30}" width="{width}"'
    yield ' font-family="sans-serif" font-size="13"><rect width="100%" height="100%" fill="white"/>'
    yield f'<text x="{width - 20}" y="24" text-anchor="end" font-weight="bold">'
    yield "Times as fast as the fastest peer; a black mark is the target</text>"
    for ratio in (10**decade for decade in range(decades + 1)):
        yield f'<path d="M{across(ratio)} {TOP}V{bottom}" stroke="#ccc"/>'
        yield f'<text x="{across(ratio)}" y="{bottom + 18}" text-anchor="middle">{ratio}×</text>'
    for number, (row, ratio) in enumerate(zip(rows, ratios, strict=True)):
        y, target = TOP + ROW * number + ROW // 2, across(row["target"])
        colour = "#2b6cb0" if ratio >= row["target"] else "#c05621"
        yield f'<text x="{LABELS - 10}" y="{y + 4}" text-anchor="end">{escape(row["job"])}</text>'
        yield f'<path d="M{LABELS} {y}H{across(ratio)}" stroke="{colour}" stroke-width="14"/>'
        yield f'<path d="M{target} {y - 10}v20" stroke="black" stroke-width="2"/>'
        yield f'<text x="{max(across(ratio), target) + 6}" y="{y + 4}">{ratio:.{int(ratio < 20)}f}×</text>'
    yield "</svg>"


if __name__ == "__main__":
    saved = json.loads(Path(sys.argv[1]).read_text())
    picked = [next(row for row in saved if word in row["job"]) for word in sys.argv[2:]]
    sys.stdout.buffer.write("\n".join([*draw(picked or saved), ""]).encode())
