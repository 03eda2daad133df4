"""python -m benchmarks.narrator_sentences PHOTO...: the narrator's likeliest sentences, a line each."""

from pathlib import Path

import typer

from benchmarks.systems import narrated


def main(photos: list[Path]) -> None:
    for sentence in filter(None, narrated(photos)):
        print(sentence, flush=True)


if __name__ == "__main__":
    typer.run(main)
