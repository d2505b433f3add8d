"""Draws the start-up times as an SVG, on a logarithmic axis."""

import math

TITLE = "Milliseconds from a ready context to the first result, with the driver's cache empty (logarithmic)"
BARS = {
    "source": ("opencl3, from source", "#8c959f"),
    "plain": ("a plain saved binary", "#d4a72c"),
    "embedded": ("clbake, embedded", "#1a7f37"),
}
WIDTH, LEFT, TOP, BAR, GAP, PER_DECADE = 790, 200, 64, 13, 12, 128
DECADES = range(0, 5)


def position(milliseconds: float) -> float:
    return LEFT + PER_DECADE * (math.log10(milliseconds) + 0.3)


def text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{words}</text>'


def draw(groups: dict[str, dict[str, float]]) -> str:
    """`groups` gives each route's milliseconds, under each group's label."""
    bottom = TOP + len(groups) * (len(BARS) * BAR + GAP)
    shapes = [text(12, 20, TITLE)]
    for index, (label, colour) in enumerate(BARS.values()):
        shapes += [f'<rect x="{12 + index * 170}" y="33" width="12" height="12" fill="{colour}"/>']
        shapes += [text(30 + index * 170, 43, label)]
    for decade in DECADES:
        x = position(10**decade)
        shapes += [f'<path d="M{x:.0f} {TOP - 6}V{bottom}" stroke="#eaeef2"/>']
        shapes += [text(x, bottom + 14, f"{10**decade:,}", "middle")]
    for index, (label, times) in enumerate(groups.items()):
        top = TOP + index * (len(BARS) * BAR + GAP)
        shapes += [text(LEFT - 8, top + len(BARS) * BAR / 2 + 4, label, "end")]
        for row, (route, (_, colour)) in enumerate(BARS.items()):
            end, y = max(position(times[route]), LEFT + 1), top + row * BAR
            shapes += [f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" height="{BAR - 2}" fill="{colour}"/>']
            shapes += [text(end + 4, y + BAR - 3, f"{times[route]:,.{1 if times[route] < 100 else 0}f}")]
    size = f'width="{WIDTH}" height="{bottom + 24}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1f2328">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])
