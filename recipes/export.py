"""python -m recipes.export FOLDER: write the ONNX graphs of a model folder that lacks them."""

from pathlib import Path

import typer

from scenecaps.models.model_folder import PARTS, check_folder, has_part
from scenecaps.training.export import export_part


def main(folder: Path) -> None:
    check_folder(folder)
    for part in (part for part in PARTS if has_part(folder, part)):
        export_part(folder, part)
    print(f"{folder} has {len(list(folder.glob('*.onnx')))} graphs")


if __name__ == "__main__":
    typer.run(main)
