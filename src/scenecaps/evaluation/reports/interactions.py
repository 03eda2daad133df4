"""From the files of `evaluate interactions` to its report, as the object that --json prints."""

from pathlib import Path
from typing import Any

from scenecaps.core.errors import ScenecapsError
from scenecaps.evaluation.metrics.pairing import Pairing, Tally
from scenecaps.evaluation.metrics.role_ap import SCENARIOS, RoleScores
from scenecaps.evaluation.reports.matched import no_match, placed_records


def interaction_report(truth: Path, predicted: Path, *, intervals: bool) -> dict[str, Any]:
    pairing = Pairing(placed_records(truth, coco_ids=True), lambda graph: graph)
    pairs = pairing.pair(placed_records(predicted, coco_ids=True))
    scores = RoleScores(pairing.kept, ((position, graph) for position, _, graph in pairs))
    if not scores.predicted:
        raise no_match(truth, predicted, pairing)
    if not scores.positives:
        raise ScenecapsError(f"{truth}: no person with a box has an action with a role")

    missing = Tally("images with no prediction, whose actions count as missed")
    for position, name in enumerate(pairing.names):
        if position not in scores.predicted:
            missing.add(name)
    unknown = Tally("Predicted actions that the truth lacks, which are not in the mean")
    for name in scores.unknown:
        unknown.add(name)
    tallies = pairing.tallies(missing)
    return {
        **scores.scores(),
        **({"intervals": scores.intervals()} if intervals else {}),
        "per_action": {
            name: {
                "people": int(scores.positives[name].sum()),
                **{
                    f"role-AP-{scenario}": value
                    for scenario, value in zip(SCENARIOS, row.tolist(), strict=True)
                },
            }
            for name, row in scores.per_action().items()
        },
        "protocol": {
            "images": scores.images,
            "actions_in_the_mean": len(scores.positives),
            **{name: tally.count for name, tally in tallies.items()},
        },
        "notes": [f"{unknown}."] if unknown.count else [],
        "warnings": [str(tally) for tally in tallies.values() if tally.count],
    }
