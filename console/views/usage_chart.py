"""The geometry of the chart of token use: a column a day, stacked by agent."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.utils import timezone

from agents.models import Agent, Usage
from console.templatetags.ui import SERIES_COLOURS

DAYS = 30
HEIGHT = 1000


@dataclass(frozen=True)
class Bar:
    day: date
    label: str
    tokens: int
    series: int
    column: int
    top: float
    height: float


@dataclass(frozen=True)
class Chart:
    first: date
    last: date
    peak: int
    """The tokens of the busiest day, whose column has the full height."""
    total: int
    bars: list[Bar]
    legend: list[tuple[str, int]]
    """Labels and totals, in the order of their series."""
    width: int = DAYS
    height: int = HEIGHT


def draw(rows: Sequence[Usage]) -> Chart:
    """The agents that there is no colour for share the last one."""
    last = timezone.now().date()
    first = last - timedelta(days=DAYS - 1)
    by_agent: Counter[Agent] = Counter()
    by_day: Counter[date] = Counter()
    for row in rows:
        by_agent[row.agent] += row.input_tokens + row.output_tokens
        by_day[row.day] += row.input_tokens + row.output_tokens
    ranked = [agent for agent, _ in by_agent.most_common()]
    labels = [agent.name for agent in ranked[:SERIES_COLOURS]]
    if len(ranked) > SERIES_COLOURS:
        labels[-1] = "Other agents"
    series = {agent: min(rank, SERIES_COLOURS - 1) for rank, agent in enumerate(ranked)}
    cells: Counter[tuple[date, int]] = Counter()
    for row in rows:
        cells[row.day, series[row.agent]] += row.input_tokens + row.output_tokens

    peak = max(by_day.values())
    scale = HEIGHT / max(peak, 1)
    stacked: Counter[date] = Counter()
    bars = []
    for (day, index), tokens in sorted(cells.items()):
        stacked[day] += tokens
        top, height = round(HEIGHT - stacked[day] * scale, 1), round(tokens * scale, 1)
        bars.append(Bar(day, labels[index], tokens, index + 1, (day - first).days, top, height))
    legend = [(label, sum(bar.tokens for bar in bars if bar.series == n)) for n, label in enumerate(labels, 1)]
    return Chart(first, last, peak, by_day.total(), bars, legend)
