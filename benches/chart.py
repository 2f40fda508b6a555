"""Draws docs/images/speed.svg from the mean times inside Nav2 in docs/performance.md."""

import math
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
# The titles of the table rows that are drawn, and the colour of each row's bars.
COLOURS = {
    "Smac 2D": "#5f6470",
    "Theta\\*": "#9499a5",
    "NavFn": "#c3c7d0",
    "ours": "#1464dc",
}
# The layout, in pixels.
LEFT_MARGIN = 110
TOP_MARGIN = 40
DECADE_WIDTH = 160  # The length of a factor of ten on the time axis.
BAR_PITCH = 16  # The distance from one bar to the next.
LEGEND_PITCH = 100  # The distance from one entry of the legend to the next.


def first_row(title: str) -> list[str]:
    """The four maps' values in the first table row with this title."""
    lines = (DOCS / "performance.md").read_text().splitlines()
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return next(row[1:5] for row in rows if row[:1] == [title])


def x_of(milliseconds: float) -> float:
    """The position of a time on the logarithmic axis, which starts at 0.1 ms."""
    return LEFT_MARGIN + DECADE_WIDTH * math.log10(milliseconds / 0.1)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    unescaped = words.replace("\\", "")
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{unescaped}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{height}" fill="{colour}"/>'


def main() -> None:
    # Each map has a group of bars, followed by a gap of one bar.
    group_height = BAR_PITCH * (len(COLOURS) + 1)
    bottom = TOP_MARGIN + 4 * group_height
    shapes = [box(0, 0, 700, bottom + 45, "white")]
    for tick in (0.1, 1, 10, 100):
        shapes.append(box(x_of(tick), TOP_MARGIN - 5, 1, bottom - TOP_MARGIN, "#e2e4e9"))
        shapes.append(text(x_of(tick), bottom + 12, str(tick), "middle"))
    shapes.append(text(x_of(3), bottom + 33, "mean milliseconds a plan (log scale)", "middle"))
    for column, name in enumerate(first_row("Mean ms")):
        label_y = TOP_MARGIN + (column + 0.45) * group_height
        shapes.append(text(LEFT_MARGIN - 10, label_y, name, "end"))
    for row, (title, colour) in enumerate(COLOURS.items()):
        # The entry in the legend.
        x = LEFT_MARGIN + row * LEGEND_PITCH
        shapes += [box(x, 10, 12, 12, colour), text(x + 17, 21, title)]
        for column, mean in enumerate(first_row(title)):
            y = TOP_MARGIN + column * group_height + row * BAR_PITCH
            bar_end = x_of(float(mean))
            shapes.append(box(LEFT_MARGIN, y, bar_end - LEFT_MARGIN, BAR_PITCH - 2, colour))
            shapes.append(text(bar_end + 5, y + 11, mean))
    size = f'width="700" height="{bottom + 45}" font-family="sans-serif" font-size="12"'
    svg = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', *shapes, "</svg>\n"]
    (DOCS / "images/speed.svg").write_text("\n".join(svg))


if __name__ == "__main__":
    main()
