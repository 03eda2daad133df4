"""The `evaluate` commands and their options."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from scenecaps.cli import console
from scenecaps.formats.common.files import STANDARD_INPUT

evaluate = typer.Typer(
    help="Score predictions against the truth.", no_args_is_help=True, rich_markup_mode=None
)

Intervals = Annotated[bool, typer.Option("--intervals", help="Add 95 % bootstrap intervals.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the report as one JSON object.")]


@evaluate.command()
def relations(
    truth: Annotated[Path, typer.Option(metavar="GRAPHS", help="The true records.")],
    predicted: Annotated[Path, typer.Option(metavar="GRAPHS", help="Records such as relate --top writes.")],
    train: Annotated[
        Path | None,
        typer.Option(
            metavar="GRAPHS", help="The training records: zR counts other triplets, and mR their predicates."
        ),
    ] = None,
    unseen: Annotated[
        Path | None,
        typer.Option(
            metavar="LIST",
            help="A JSON list of the triplets that zR counts: [subject, predicate, object] in words, "
            "or [subject, object, predicate] in VG150's indices.",
        ),
    ] = None,
    dictionary: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The indices' names, if VG150's dictionary is not beside the list."
        ),
    ] = None,
    overlap: Annotated[
        bool, typer.Option("--overlap", help="Drop predicted pairs whose boxes do not overlap.")
    ] = False,
    validation_set: Annotated[
        bool | None,
        typer.Option(
            "--validation-set/--no-validation-set",
            help="For the report: whether part of the training split was withheld.",
        ),
    ] = None,
    frequency_bias: Annotated[
        bool | None,
        typer.Option(
            "--frequency-bias/--no-frequency-bias",
            help="For the report: whether a label-pair prior was added to the scores.",
        ),
    ] = None,
    per_predicate: Annotated[
        bool, typer.Option("--per-predicate", help="Print each predicate's recall.")
    ] = False,
    cutoffs: Annotated[
        list[str] | None,
        typer.Option(
            "--k", "-k", metavar="K[,K...]", help="The ranks to score at, in place of 20, 50 and 100."
        ),
    ] = None,
    intervals: Intervals = False,
    as_json: AsJson = False,
) -> None:
    """Recall, mean recall, zero-shot recall, precision and F1 of relations.

    Gives R, mR and zR at each K, with and without the graph constraint.
    """
    ranks = ",".join(cutoffs or ()).replace(",", " ").split()
    if cutoffs and not (ranks and all(re.fullmatch(r"0*[1-9][0-9]{0,8}", rank) for rank in ranks)):
        raise typer.BadParameter("--k takes whole numbers from 1, such as 1,5,10")
    if dictionary and not unseen:
        raise typer.BadParameter("--dictionary needs --unseen")
    _one_standard_input(truth, predicted, train, unseen, dictionary)
    from scenecaps.evaluation.metrics.matching import CUTOFFS
    from scenecaps.evaluation.protocol import Protocol
    from scenecaps.evaluation.reports.relations import recall_report
    from scenecaps.evaluation.reports.text import recall_in_words

    stated = Protocol(overlap=overlap or None, validation_set=validation_set, frequency_bias=frequency_bias)
    report = recall_report(
        truth,
        predicted,
        train=train,
        unseen=unseen,
        dictionary=dictionary,
        stated=stated,
        intervals=intervals,
        cutoffs=sorted(set(map(int, ranks))) or CUTOFFS,
    )
    _print(report, None if as_json else recall_in_words(report, per_predicate=per_predicate))


@evaluate.command()
def captions(
    truth: Annotated[
        Path, typer.Option(metavar="FILE", help="COCO's or Karpathy's captions, or records with references.")
    ],
    predicted: Annotated[Path, typer.Option(metavar="FILE", help="COCO's caption results, or records.")],
    instances: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="For CHAIR: COCO's instances, if the truth has no objects."),
    ] = None,
    synonyms: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For CHAIR: another table, such as its synonyms.txt.")
    ] = None,
    stored_frequencies: Annotated[
        bool | None,
        typer.Option(
            "--stored-frequencies/--no-stored-frequencies",
            help="Weigh CIDEr's n-grams by COCO's frequencies, not the truth's. The default for one image.",
        ),
    ] = None,
    meteor: Annotated[bool, typer.Option(help="Run METEOR if it is installed.")] = True,
    spice: Annotated[
        bool | None,
        typer.Option("--spice/--no-spice", help="Run SPICE, and let it download Stanford CoreNLP."),
    ] = None,
    intervals: Intervals = False,
    as_json: AsJson = False,
) -> None:
    """BLEU, ROUGE-L, CIDEr-D and CHAIR of captions; with Java, METEOR and SPICE too."""
    _one_standard_input(truth, predicted, instances, synonyms)
    from scenecaps.evaluation.reports.captions import CaptionOptions, caption_report
    from scenecaps.evaluation.reports.text import captions_in_words

    options = CaptionOptions(instances, synonyms, stored_frequencies, meteor, spice, intervals)
    report = caption_report(truth, predicted, options)
    _print(report, None if as_json else captions_in_words(report))


@evaluate.command()
def interactions(
    truth: Annotated[Path, typer.Option(metavar="GRAPHS", help="The true records.")],
    predicted: Annotated[
        Path, typer.Option(metavar="GRAPHS", help="Records such as relate --all-interactions writes.")
    ],
    per_action: Annotated[bool, typer.Option("--per-action", help="Print each action's AP.")] = False,
    intervals: Intervals = False,
    as_json: AsJson = False,
) -> None:
    """V-COCO's role AP in both scenarios, and the F1 of the interaction edges."""
    _one_standard_input(truth, predicted)
    from scenecaps.evaluation.reports.interactions import interaction_report
    from scenecaps.evaluation.reports.text import interactions_in_words

    report = interaction_report(truth, predicted, intervals=intervals)
    _print(report, None if as_json else interactions_in_words(report, per_action=per_action))


@evaluate.command()
def faithfulness(
    records: Annotated[Path, typer.Argument(metavar="RECORDS", help="Records with captions, or -.")],
    as_json: AsJson = False,
) -> None:
    """Whether captions say their own graphs: added words, left-out edits and wrong directions."""
    from scenecaps.evaluation.reports.faithfulness import faithfulness_report
    from scenecaps.evaluation.reports.text import faithfulness_in_words

    report = faithfulness_report(records)
    _print(report, None if as_json else faithfulness_in_words(report))


def _one_standard_input(*files: Path | None) -> None:
    if files.count(STANDARD_INPUT) > 1:
        raise typer.BadParameter("only one file can be standard input")


def _print(report: dict[str, Any], words: str | None) -> None:
    for warning in report["warnings"]:
        console.logger.warning("%s", warning)
    print(words or json.dumps(report))
