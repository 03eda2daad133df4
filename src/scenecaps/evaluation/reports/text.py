"""The reports of `evaluate`, in words and tables."""

from typing import Any

from scenecaps.core.errors import printable

_METRICS = ("R", "mR", "zR", "ng-R", "ng-mR", "ng-zR")
_CAPTION_METRICS = (
    *(f"BLEU-{order}" for order in range(1, 5)),
    *("METEOR", "ROUGE-L", "CIDEr", "SPICE", "CHAIRs", "CHAIRi"),
)
_FAITHFULNESS = {
    "faithful": "faithful",
    "added": "with an added word",
    "left_out": "leaving out an edit",
    "wrong_direction": "with a wrong direction",
    "by_rules": "written by rules",
}


def recall_in_words(report: dict[str, Any], *, per_predicate: bool) -> str:
    sections = [_recalls(report)]
    if per_predicate and report["per_predicate"]:
        sections.append(_classes("predicate", report["per_predicate"]))
    return _text(sections, report)


def faithfulness_in_words(report: dict[str, Any]) -> str:
    lines = _table([[words, f"{report[name]:.1f} %"] for name, words in _FAITHFULNESS.items()])
    lines.append(f"Of {report['captions']:,} captions.")
    if added := [f"{word} {count:,}" for word, count in list(report["added_words"].items())[:8]]:
        lines.append(f"Added most often: {', '.join(added)}.")
    for example in report["examples"]:
        faults = (
            f"{name.replace('_', ' ')}: {', '.join(example[name])}"
            for name in _FAITHFULNESS
            if name in example
        )
        lines.append(f"Record {example['record']}: {example['caption']} ({'; '.join(faults)})")
    return "\n".join(map(printable, lines))


def captions_in_words(report: dict[str, Any]) -> str:
    lines = _table([[name, _cell(report, name)] for name in _CAPTION_METRICS])
    for row, name in enumerate(_CAPTION_METRICS):
        if name in report["unavailable"]:
            lines[row] += f"  unavailable: {report['unavailable'][name]}"
    invented = [f"{kind} {count:,}" for kind, count in list(report["invented_objects"].items())[:5]]
    commonest = [f"Invented most often: {', '.join(invented)}."] if invented else []
    return _text([[*lines, _legend("Times 100; for CHAIR, lower is better.", report), *commonest]], report)


def interactions_in_words(report: dict[str, Any], *, per_action: bool) -> str:
    names = [name for name in report if name.startswith(("role-", "edge-"))]
    legend = _legend("In percent; role AP is given for scenarios 1 and 2.", report)
    sections = [[*_table([[name, _cell(report, name)] for name in names]), legend]]
    return _text([*sections, _classes("action", report["per_action"])] if per_action else sections, report)


def _text(sections: list[list[str]], report: dict[str, Any]) -> str:
    sections = [*sections, _protocol(report["protocol"]), report["notes"]]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in sections if lines)


def _cell(report: dict[str, Any], key: str) -> str:
    if report[key] is None:
        return "-"
    interval = report.get("intervals", {}).get(key)
    return f"{report[key]:.2f}" + (" [{:.2f}, {:.2f}]".format(*interval) if interval else "")


def _legend(text: str, report: dict[str, Any]) -> str:
    return text + " Brackets hold 95 % bootstrap intervals over images." * ("intervals" in report)


def _recalls(report: dict[str, Any]) -> list[str]:
    cutoffs = [key.removeprefix("R") for key in report if key.startswith("R@")]
    rows = [[metric, *(_cell(report, metric + cutoff) for cutoff in cutoffs)] for metric in _METRICS]
    shown = ", ".join(f"{name} {_cell(report, name)}" for name in ("precision", "recall", "F1"))
    legend = _legend("In percent; ng is without the graph constraint.", report)
    return [*_table([["", *cutoffs], *rows]), legend, f"Of all the predicted relations: {shown}."]


def _classes(noun: str, table: dict[str, dict[str, float]]) -> list[str]:
    """Each row has counts, and then figures."""
    commonest_first = sorted(table.items(), key=lambda entry: -next(iter(entry[1].values())))
    rows = [
        [
            printable(name),
            *(f"{value:,}" if isinstance(value, int) else f"{value:.2f}" for value in row.values()),
        ]
        for name, row in commonest_first
    ]
    return _table([[noun, *next(iter(table.values()))], *rows])


def _protocol(protocol: dict[str, Any]) -> list[str]:
    names = [
        key.replace("_", " ").replace("iou", "IoU").replace("cider", "CIDEr").replace("chair", "CHAIR")
        for key in protocol
    ]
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
