"""A MkDocs hook that writes the reference of the commands from the Typer app."""

import re
from collections.abc import Iterator
from inspect import cleandoc
from textwrap import dedent
from typing import Any

from typer.main import get_command

from scenecaps.cli.app import app

MARK = "<!-- commands -->"


def as_text(words: str) -> str:
    """Help is plain text, so nothing in it may be read as Markdown or HTML, but for its code spans."""
    return re.sub(r"[<>|*_\[\]]", lambda sign: f"&#{ord(sign[0])};", words)


def sections(command: Any, name: str, parent: Any = None) -> Iterator[str]:
    context = command.context_class(command, info_name=name, parent=parent)
    if children := getattr(command, "commands", None):
        for child_name, child in children.items():
            yield from sections(child, child_name, context)
        return
    yield f"## {context.command_path.removeprefix('scenecaps ')}"
    yield as_text(cleandoc(command.help))
    yield f"```text\n{command.get_usage(context).removeprefix('Usage: ')}\n```"
    records = filter(None, (parameter.get_help_record(context) for parameter in command.params))
    rows = [f"| `{flag}` | {as_text(meaning)} |" for flag, meaning in records if meaning]
    yield "\n".join(["| argument or option | meaning |", "| --- | --- |", *rows])
    formatter = context.make_formatter()
    command.format_epilog(context, formatter)
    if epilog := dedent(formatter.getvalue()).strip():
        yield f"```text\n{epilog}\n```"


def on_page_markdown(markdown: str, **_: Any) -> str:
    if MARK not in markdown:
        return markdown
    return markdown.replace(MARK, "\n\n".join(sections(get_command(app), "scenecaps")))
