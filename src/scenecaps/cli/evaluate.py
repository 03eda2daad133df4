"""The `evaluate` commands and their options."""

import json
from pathlib import Path
from typing import Annotated

import typer

from scenecaps.cli import console
from scenecaps.formats.files import STANDARD_INPUT
from scenecaps.formats.triplet_lists import DICTIONARY_NAME

evaluate = typer.Typer(
    help="Score predictions against the truth.", no_args_is_help=True, rich_markup_mode=None
)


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
            metavar="FILE", help=f"The indices' names, if {DICTIONARY_NAME} is not beside the list."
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
    intervals: Annotated[bool, typer.Option("--intervals", help="Add 95 % bootstrap intervals.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as one JSON object.")] = False,
) -> None:
    """Recall, mean recall and zero-shot recall of relations.

    Gives R, mR and zR at 20, 50 and 100, with and without the graph constraint.
    """
    if dictionary and not unseen:
        raise typer.BadParameter("--dictionary needs --unseen")
    if [truth, predicted, train, unseen, dictionary].count(STANDARD_INPUT) > 1:
        raise typer.BadParameter("only one file can be standard input")
    from scenecaps.cli.recall_report import recall_report
    from scenecaps.cli.recall_text import report_in_words
    from scenecaps.metrics.protocol import Protocol

    stated = Protocol(overlap=overlap or None, validation_set=validation_set, frequency_bias=frequency_bias)
    report = recall_report(
        truth,
        predicted,
        train=train,
        unseen=unseen,
        dictionary=dictionary,
        stated=stated,
        intervals=intervals,
    )
    for warning in report["warnings"]:
        console.logger.warning("%s", warning)
    print(json.dumps(report) if as_json else report_in_words(report, per_predicate=per_predicate))
