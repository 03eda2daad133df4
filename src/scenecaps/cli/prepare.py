"""The prepare command."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scenecaps.core.errors import printable


def _folder(text: str) -> Any:
    return typer.Option(metavar="FOLDER", exists=True, file_okay=False, help=text)


def prepare(
    out: Annotated[Path, typer.Option(metavar="FOLDER", file_okay=False, help="The data folder to write.")],
    coco: Annotated[Path | None, _folder("COCO 2014: annotations, train2014 and val2014.")] = None,
    vrd: Annotated[Path | None, _folder("VRD: json_dataset and sg_dataset.")] = None,
    vcoco: Annotated[Path | None, _folder("V-COCO's repository. It needs --coco.")] = None,
    hico_det: Annotated[Path | None, _folder("HICO-DET: anno_bbox.mat.")] = None,
    factual: Annotated[Path | None, _folder("FACTUAL's repository.")] = None,
    like_shipped: Annotated[
        bool, typer.Option("--like-shipped", help="Take only as much of COCO as the shipped weights had.")
    ] = False,
    recipes: Annotated[Path | None, _folder("The recipes to report on, if not ./recipes.")] = None,
) -> None:
    """Turn the public downloads into the folder that the recipes read.

    Each download is optional, and a later run adds to the folder. docs/data.md says where to get them.
    """
    if not coco and (vcoco or like_shipped):
        raise typer.BadParameter(f"{'--vcoco' if vcoco else '--like-shipped'} needs --coco too")
    from scenecaps.training.datasets.needs import missing_for
    from scenecaps.training.datasets.prepare import prepare_data

    prepare_data(
        out, coco=coco, vrd=vrd, vcoco=vcoco, hico_det=hico_det, factual=factual, like_shipped=like_shipped
    )
    print(printable(f"Prepared {out}."))
    needs = {
        path.name: missing_for(path, out) for path in sorted((recipes or Path("recipes")).glob("*.toml"))
    }
    if not needs:
        print("To see which recipes can run, name their folder with --recipes.")
    for name, missing in sorted(needs.items(), key=lambda entry: bool(entry[1])):
        verdict = f"needs {', '.join(missing)}" if missing else "can run"
        print(printable(f"  {name:<{max(map(len, needs))}}  {verdict}"))
