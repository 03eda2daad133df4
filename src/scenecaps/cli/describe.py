"""The `describe` command and its options."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import scenecaps
from scenecaps.cli import options
from scenecaps.core.errors import ScenecapsError
from scenecaps.core.installed import require_extra
from scenecaps.example import EXAMPLE

_RAY_ADDRESS = re.compile(r"auto|local|ray://.+|[^/\\]+:\d+")


class OptionalAddress(TyperCommand):
    """Lets --ray stand alone, also in front of a photo's name. Typer has no optional values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        pairs = zip(args, [*args[1:], ""], strict=False)
        bare = (one == "--ray" and not _RAY_ADDRESS.fullmatch(following) for one, following in pairs)
        return super().parse_args(
            ctx, ["--ray=local" if no else one for one, no in zip(args, bare, strict=True)]
        )


def describe(
    photos: Annotated[list[str] | None, typer.Argument(metavar="PHOTO|FOLDER...", show_default=False)] = None,
    example: Annotated[bool, typer.Option("--example", help="Describe a bundled photo.")] = False,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write a picture of each photo's boxes and graph here."),
    ] = None,
    xmp: Annotated[
        bool, typer.Option("--xmp", help="Write the caption and keywords to a sidecar beside each photo.")
    ] = False,
    txt: Annotated[
        bool, typer.Option("--txt", help="Write the caption to NAME.txt beside each photo.")
    ] = False,
    as_json: options.AsJson = False,
    format_name: options.FormatName = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Write the results here. The same command carries on a stopped run."
        ),
    ] = None,
    update: Annotated[
        bool,
        typer.Option("--update", help="Describe again what another model wrote, keeping people's edits."),
    ] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Drop the records of photos that are gone.")] = False,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Leave out such folders. It can be repeated.")
    ] = None,
    detail: options.Detail = "brief",
    words: options.Words = None,
    min_score: Annotated[
        float, typer.Option(metavar="X", min=0, max=1, help="Leave out what is less sure than this.")
    ] = 0.0,
    quality: options.Quality = "balanced",
    neutral: options.Neutral = False,
    model: options.Model = None,
    device: options.Device = "auto",
    detector: options.DetectorName = None,
    narrator: options.Narrator = None,
    beam_size: options.BeamSize = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="[ADDRESS]",
            help="Run on a local Ray, or on the cluster at HOST:PORT, ray://HOST:PORT or auto.",
        ),
    ] = None,
) -> None:
    """Photo to scene graph and caption."""
    from scenecaps.library.run import PhotoRun
    from scenecaps.library.sidecars.writer import Sidecars

    names = [*([str(EXAMPLE)] if example else []), *(photos or [])]
    if not names:
        raise typer.BadParameter("name a photo or a folder, or use --example")
    if example and (xmp or txt):
        raise typer.BadParameter(
            "--xmp and --txt would write into the installed package; leave out --example"
        )
    format = options.format_of(as_json, format_name)
    chosen: dict[str, Any] = {"model": model, "device": device, "detector": detector, "narrator": narrator}
    chosen |= {"beam_size": beam_size, "quality": quality, "neutral": neutral, "detail": detail}
    chosen |= {"words": options.words_in(words)} if words else {}
    chosen |= {"min_score": min_score} if min_score else {}
    sidecars = Sidecars(draw, xmp, txt, renew=update)
    try:
        run = PhotoRun(names, out, format, sidecars, exclude or (), update, prune)
    except ScenecapsError as error:
        raise typer.BadParameter(str(error)) from error
    load = partial(scenecaps.load, **chosen)
    if ray:
        require_extra("--ray", "ray", "ray", "pyarrow")
        from scenecaps.library.cluster import describe_on_ray

        run.describe, load = partial(describe_on_ray, ray, chosen), partial(load, device="cpu")
    if run.run(load).errors:
        raise typer.Exit(1)
