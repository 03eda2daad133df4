"""The report of `evaluate relations`, in words and tables."""

from typing import Any

from scenecaps.cli.console import printable
from scenecaps.metrics.matching import CUTOFFS

_METRICS = ("R", "mR", "zR", "ng-R", "ng-mR", "ng-zR")


def report_in_words(report: dict[str, Any], *, per_predicate: bool) -> str:
    sections = [_figures(report)]
    if per_predicate and report["per_predicate"]:
        sections.append(_predicates(report["per_predicate"]))
    sections += [_protocol(report["protocol"]), report["notes"]]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _figures(report: dict[str, Any]) -> list[str]:
    intervals = report.get("intervals", {})

    def cell(key: str) -> str:
        if report[key] is None:
            return "-"
        return f"{report[key]:.2f}" + (" [{:.2f}, {:.2f}]".format(*intervals[key]) if intervals else "")

    rows = [[metric, *(cell(f"{metric}@{cutoff}") for cutoff in CUTOFFS)] for metric in _METRICS]
    legend = "In percent; ng is without the graph constraint."
    if intervals:
        legend += " Brackets hold 95 % bootstrap intervals over images."
    return [*_table([["", *(f"@{cutoff}" for cutoff in CUTOFFS)], *rows]), legend]


def _predicates(table: dict[str, dict[str, float]]) -> list[str]:
    commonest_first = sorted(table.items(), key=lambda entry: -entry[1]["rows"])
    rows = [
        [printable(name), *(f"{value:.2f}" if "@" in key else f"{value:,}" for key, value in row.items())]
        for name, row in commonest_first
    ]
    return _table([["predicate", *commonest_first[0][1]], *rows])


def _protocol(protocol: dict[str, Any]) -> list[str]:
    names = [key.replace("_", " ").replace("iou", "IoU") for key in protocol]
    width = max(map(len, names))
    values = map(_setting, protocol.values())
    return ["Protocol", *(f"  {name:<{width}}  {value}" for name, value in zip(names, values, strict=True))]


def _setting(value: str | bool | float | None) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return "-"
    return value if isinstance(value, str) else f"{value:,}"


def _table(rows: list[list[str]]) -> list[str]:
    """Names to the left and figures to the right, never wrapped, so that a row can be searched for."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
