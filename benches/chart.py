"""Draws docs/images/speed.svg from the mean times in docs/performance.md."""

import math
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
COLOURS = {
    "Nav2 NavFn": "#8a8f9c",
    "`pathfinding` crate, octile": "#c3c7d0",
    "`landmarks:=0`": "#8fb8f0",
    "default": "#1464dc",
}
LEFT, TOP, DECADE, BAR = 110, 40, 130, 16


def first_row(title: str) -> list[str]:
    lines = (DOCS / "performance.md").read_text().splitlines()
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return next(row[1:5] for row in rows if row[:1] == [title])


def x_of(milliseconds: float) -> float:
    return LEFT + DECADE * math.log10(milliseconds / 0.01)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words.replace("`", "")}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def main() -> None:
    group = BAR * (len(COLOURS) + 1)
    bottom = TOP + 4 * group
    shapes = [box(0, 0, 700, bottom + 45, "white")]
    for tick in (0.01, 0.1, 1, 10, 100):
        shapes.append(box(x_of(tick), TOP - 5, 1, bottom - TOP, "#e2e4e9"))
        shapes.append(text(x_of(tick), bottom + 12, str(tick), "middle"))
    shapes.append(text(x_of(1), bottom + 33, "mean milliseconds a plan (log scale)", "middle"))
    for column, name in enumerate(first_row("")):
        shapes.append(text(LEFT - 10, TOP + (column + 0.45) * group, name, "end"))
    for row, (title, colour) in enumerate(COLOURS.items()):
        x = LEFT + (0, 110, 290, 410)[row]
        shapes += [box(x, 10, 12, 12, colour), text(x + 17, 21, title)]
        for column, cell in enumerate(first_row(title)):
            mean, y = cell.split(" / ")[0], TOP + column * group + row * BAR
            shapes.append(box(LEFT, y, x_of(float(mean)) - LEFT, BAR - 2, colour))
            shapes.append(text(x_of(float(mean)) + 5, y + 11, mean))
    size = f'width="700" height="{bottom + 45}" font-family="sans-serif" font-size="12"'
    svg = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"]
    (DOCS / "images/speed.svg").write_text("\n".join(svg))


if __name__ == "__main__":
    main()
