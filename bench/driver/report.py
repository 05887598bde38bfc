"""Turns a suite's results into Markdown tables."""

import math
import statistics
from dataclasses import dataclass

from .model import Metrics, Results, Suite


@dataclass(frozen=True)
class Metric:
    title: str
    unit: str = ""
    speed: bool = False  # the ratio is how many times faster, not how many times as much
    count: bool = False  # a whole number, shown with no ratio


METRICS = {
    "wall": Metric("Time (speed)", "s", speed=True),
    "cpu": Metric("CPU time (speed)", "s", speed=True),
    "rss": Metric("Peak memory", "MiB"),
    "pause": Metric("Longest pause", "s"),
    "frames p50": Metric("Median frame", "ms"),
    "frames p99": Metric("99th percentile frame", "ms"),
    "frames max": Metric("Longest frame", "ms"),
    "frames late": Metric("Late frames", count=True),
    "churn time": Metric("Time of the churn", "s"),
    "churn added": Metric("Memory added by the churn", "MiB"),
    "churn percent": Metric("Memory added by the churn, as a share", "%"),
    "pauses count": Metric("Pauses of 0.1 ms or more", count=True),
    "pauses wall_p999": Metric("99.9th percentile pause", "ms"),
    "pauses wall_max": Metric("Longest pause", "ms"),
    "pauses cpu_p999": Metric("99.9th percentile pause, CPU time", "ms"),
    "pauses cpu_max": Metric("Longest pause, CPU time", "ms"),
    "pauses full": Metric("Full collections", count=True),
    "pauses blocking": Metric("Blocking collections", count=True),
    "call time": Metric("Time of the call", "ms"),
    "collection time": Metric("Time of the call, before the kernel frees what was emptied", "ms"),
    "end rss": Metric("Memory at the end", "MiB"),
    "end live": Metric("Live data", "MiB"),
    "end ratio": Metric("Memory at the end over live data"),
}
Row = dict[str, Metrics | str]


def describe(key: str) -> Metric:
    return METRICS.get(key, Metric(key))


def value_of(row: Row, peer: str, key: str) -> float | None:
    result = row.get(peer)
    return result.get(key) if isinstance(result, dict) else None


def ratio_of(row: Row, peer: str, baseline: str, key: str) -> float | None:
    value, base = value_of(row, peer, key), value_of(row, baseline, key)
    if peer == baseline or describe(key).count or not value or not base:
        return None
    return base / value if describe(key).speed else value / base


def quantity(value: float, unit: str) -> str:
    """Three significant digits, with no exponent."""
    if unit == "s" and value < 1:
        value, unit = value * 1000, "ms"
    decimals = max(0, 2 - math.floor(math.log10(value))) if value else 0
    return f"{value:.{decimals}f} {unit}".strip()


def cell(row: Row, peer: str, baseline: str, key: str) -> str:
    value = value_of(row, peer, key)
    if value is None:
        result = row.get(peer)
        return result if isinstance(result, str) else ""
    if describe(key).count:
        return f"{value:.0f}"
    ratio = ratio_of(row, peer, baseline, key)
    return quantity(value, describe(key).unit) + (f" ({ratio:.2f}x)" if ratio else "")


def mean_cell(rows: list[Row], peer: str, baseline: str, key: str) -> str:
    ratios = [ratio for row in rows if (ratio := ratio_of(row, peer, baseline, key))]
    if not ratios:
        return ""
    partial = f" ({len(ratios)} of {len(rows)})" if len(ratios) < len(rows) else ""
    return f"{statistics.geometric_mean(ratios):.2f}x{partial}"


def table(lines: list[list[str]]) -> str:
    """The first line is the heading. Columns are padded, to be read in a terminal too."""
    first, *widths = (max(3, *map(len, column)) for column in zip(*lines))
    rule = ["-" * first, *("-" * (width - 1) + ":" for width in widths)]
    return "\n".join(
        "| " + " | ".join([label.ljust(first), *map(str.rjust, cells, widths)]) + " |"
        for label, *cells in [lines[0], rule, *lines[1:]])


def metric_table(results: Results, peers: list[str], key: str) -> str:
    rows = {
        name: row for name, row in results.items()
        if key == "wall" or any(value_of(row, peer, key) is not None for peer in peers)
    }
    lines = [[describe(key).title, *peers]]
    lines += [[name, *(cell(row, peer, peers[0], key) for peer in peers)]
              for name, row in rows.items()]
    if len(rows) > 1 and len(peers) > 1 and not describe(key).count:
        lines.append(["geometric mean",
                      *(mean_cell(list(rows.values()), peer, peers[0], key) for peer in peers)])
    return table(lines)


def report(suite: Suite, results: Results) -> str:
    """One table for a single program; otherwise one for each metric."""
    peers = [peer.name for peer in suite.peers]
    measured = (key for row in results.values() for result in row.values()
                if isinstance(result, dict) for key in result)
    keys = list(dict.fromkeys(["wall", *measured]))
    if len(results) == 1:
        (name, row), = results.items()
        tables = [table([
            [name, *(describe(key).title for key in keys)],
            *([peer, *(cell(row, peer, peers[0], key) for key in keys)] for peer in peers),
        ])]
    else:
        tables = [metric_table(results, peers, key) for key in keys]
    return "\n\n".join([f"## {suite.title}", *tables]) + "\n"
