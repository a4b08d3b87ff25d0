"""A line chart of percentages, as SVG."""

from pathlib import Path

_COLOURS = ("#4f46e5", "#0f766e", "#b45309", "#6b7280")
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 500, 20, 300


def write(path, curves, *, x_label, y_label):
    """Each curve has a value for x = 1, 2, and so on."""
    count = len(next(iter(curves.values())))

    def x(value):
        return round(_LEFT + (_RIGHT - _LEFT) * (value - 1) / (count - 1), 1)

    def y(value):
        return round(_BOTTOM - (_BOTTOM - _TOP) * float(value) / 100, 1)

    parts = ['<rect width="660" height="350" fill="white"/>']
    for tick in range(0, 101, 20):
        parts.append(f'<path d="M{_LEFT} {y(tick)}H{_RIGHT}" stroke="#e5e7eb"/>')
        parts.append(f'<text x="{_LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{tick}</text>')
    parts += [
        f'<text x="{x(n)}" y="{_BOTTOM + 18}" text-anchor="middle">{n}</text>' for n in [1, *range(5, count + 1, 5)]
    ]
    parts.append(f'<text x="{(_LEFT + _RIGHT) / 2}" y="{_BOTTOM + 40}" text-anchor="middle">{x_label}</text>')
    parts.append(f'<text transform="translate(18 {y(50)}) rotate(-90)" text-anchor="middle">{y_label}</text>')
    label_at = 0
    for (label, values), colour in sorted(
        zip(curves.items(), _COLOURS, strict=False), key=lambda each: -each[0][1][-1]
    ):
        points = " ".join(f"{x(n)},{y(value)}" for n, value in enumerate(values, 1))
        label_at = max(y(values[-1]), label_at + 15)
        parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts.append(f'<text x="{_RIGHT + 8}" y="{label_at}" fill="{colour}">{label}</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 660 350" font-family="sans-serif" font-size="13">'
    Path(path).write_text("\n".join([head, *parts, "</svg>\n"]))
