"""Recall as the budget is spent, for three strategies. Writes docs/internals/recall.svg."""

from pathlib import Path
from statistics import fmean

from recall import load_topics, measure, report

COLOURS = {"best": "#0b7a75", "paper": "#c2571a", "bfs": "#6b7280"}
PANELS = {"en": ("English", 44), "zh": ("Chinese", 404)}  # the title and the left edge of each
WIDTH, HEIGHT, BOTTOM = 280, 200, 232


def mean_curve(results, language):
    curves = [each["curve"] for each in results if each["language"] == language]
    return [fmean(values) for values in zip(*curves, strict=True)]


def text(x, y, words, anchor="middle", colour="#333"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def axes(title, left):
    yield text(left + WIDTH / 2, 20, f"{title}: recall against the share of the budget spent")
    for fifth in range(6):
        y = BOTTOM - HEIGHT * fifth / 5
        yield f'<path d="M{left} {y}h{WIDTH}" stroke="#ddd"/>'
        yield text(left - 6, y + 4, f"{fifth / 5:.1f}", "end")
        yield text(left + WIDTH * fifth / 5, BOTTOM + 16, f"{20 * fifth}%")


def lines(curves, left):
    lowest = 0  # labels are stacked where curves end close together
    for name, curve in sorted(curves.items(), key=lambda pair: -pair[1][-1]):
        ys = [BOTTOM - HEIGHT * value for value in curve]
        points = " ".join(f"{left + WIDTH * at / 10:.0f},{y:.1f}" for at, y in enumerate(ys))
        yield f'<polyline points="{points}" fill="none" stroke="{COLOURS[name]}" stroke-width="2"/>'
        lowest = max(ys[-1] + 4, lowest + 12)
        yield text(left + WIDTH + 4, lowest, name, "start", COLOURS[name])


def main():
    results = {}
    for name in COLOURS:
        results[name] = measure(load_topics(), [0, 1, 2], ["--strategy", name])
        print(f"--strategy {name}")
        report(results[name])
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 730 260" font-family="sans-serif" '
        'font-size="11"><rect width="730" height="260" fill="#fff"/>'
    ]
    for language, (title, left) in PANELS.items():
        curves = {name: mean_curve(each, language) for name, each in results.items()}
        parts += [*axes(title, left), *lines(curves, left)]
    picture = Path(__file__).parents[1] / "docs/internals/recall.svg"
    picture.write_text("\n".join([*parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
