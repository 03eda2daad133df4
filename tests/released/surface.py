"""What --help and /openapi.json document, and the keys of recipes, of whichever scenecaps is importable.

Each section is {owner: {member: facts}}. An owner is a command, a route or a part's recipe, and its members
are its flags, fields or keys.
"""

import inspect
import json
import re
import tempfile
from importlib import metadata
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Literal, Union, get_args, get_origin
from unittest.mock import patch

import typer
from pydantic import BaseModel

from .running import command, recipe_refusal, serving

OTHER_FORMAT_NAMES = {"vg", "graphviz", "Visual_Genome"}  # docs/formats.md gives these, and the help does not


def stored(release):
    return json.loads((release / "surface.json").read_text(encoding="utf-8"))


def breaks(old, new):
    """What a program written against the surface `old` could trip over in `new`."""
    for owner, members in old.items():
        if owner not in new:
            yield f"{owner} is gone"
            continue
        for name, facts in members.items():
            if name in new[owner]:
                yield from (f"{owner}: {name} {change}" for change in _changes(facts, new[owner][name]))
            else:
                yield f"{owner}: {name} is gone"
        for name, facts in new[owner].items():
            if facts.get("required") and not members.get(name, {}).get("required"):
                yield f"{owner}: {name} is now required"


def _changes(old, new):
    for fact in ("values", "variable"):
        if fact in old and old[fact] != new.get(fact):
            yield f"had the {fact} {old[fact]}, and has {new.get(fact)}"
    if "choices" in new:
        if "choices" not in old:
            yield f"now takes only {new['choices']}"
        yield from (f"no longer takes {one}" for one in old.get("choices", []) if one not in new["choices"])


def _facts(**facts):
    return {name: value for name, value in facts.items() if value not in (None, []) and value is not False}


def _alternatives(annotation):
    """The types that an annotation allows, besides None."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _alternatives(arguments[0])
    if origin in (Union, UnionType):
        return [one for argument in arguments for one in _alternatives(argument)]
    return [] if annotation is NoneType else [annotation]


def _choices(annotation):
    kinds = _alternatives(annotation)
    closed = all(get_origin(kind) is Literal for kind in kinds)
    return [choice for kind in kinds for choice in get_args(kind)] if closed else []


def command_surface():
    with patch.object(typer.Typer, "__call__", autospec=True) as call:
        command("--help")
    scripts = metadata.distribution("scenecaps").entry_points.select(group="console_scripts")
    surface = {"programs": {name: {} for name in sorted(scripts.names)}}
    return surface | dict(_commands("scenecaps", typer.main.get_command(call.call_args.args[0])))


def _commands(name, parser):
    members, position, context = {}, 0, typer.Context(parser)
    for one in parser.params:
        # Typer's releases keep the choices in different places, but all show them as <a|b> or [a|b].
        usage, _ = one.get_help_record(context) or ("", "")
        choices = re.search(r"[<\[]([\w-]+(?:\|[\w-]+)+)[>\]]", usage)
        facts = _facts(
            values=0 if getattr(one, "is_flag", False) else "any" if one.nargs < 0 else one.nargs,
            required=one.required,
            choices=choices and choices[1].split("|"),
            variable=one.envvar,
        )
        if one.param_type_name == "argument":
            position += 1
            members[f"argument {position}"] = facts
        else:
            first, *others = [*one.opts, *one.secondary_opts]
            members[first] = facts
            members |= {other: _facts(**facts | {"required": False}) for other in others}
    yield name, members
    if hasattr(parser, "list_commands"):
        for inner in parser.list_commands(context):
            yield from _commands(f"{name} {inner}", parser.get_command(context, inner))


def format_surface():
    """The names that `convert` takes, among those of its help and its manual.

    A name that it does not know is a wrong call, with status 2; a missing source has status 1.
    """
    shown = set(re.findall(r"^ +([a-z][\w-]+)  ", command("convert", "--help").out, re.MULTILINE))
    surface = {}
    with tempfile.TemporaryDirectory() as scratch:
        call = ["convert", Path(scratch, "missing"), "--out", Path(scratch, "out")]
        for flag in ("--from", "--to"):
            assert command(*call, flag, "no-such-format").status == 2
            names = sorted(shown | OTHER_FORMAT_NAMES)
            surface[flag] = {name: {} for name in names if command(*call, flag, name).status == 1}
    return surface


def http_surface(client):
    document = client.get("/openapi.json").raise_for_status().json()

    def shapes(schema):
        if "$ref" in schema:
            return shapes(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        inner = [*schema.get("anyOf", []), *schema.get("allOf", []), *filter(None, [schema.get("items")])]
        return [schema, *(shape for one in inner for shape in shapes(one))]

    def fields(owner, schema, *, sent):
        for shape in shapes(schema):
            if properties := shape.get("properties"):
                required = shape.get("required", []) if sent else []
                yield owner, {name: _facts(required=name in required) for name in properties}
                for name, inner in properties.items():
                    yield from fields(f"{owner} {name}", inner, sent=sent)

    surface = {}
    for path, methods in document["paths"].items():
        for method, route in methods.items() if path.startswith("/api/") else ():
            owner = f"{method.upper()} {path}"
            surface[owner] = {
                f"{one['in']} {one['name']}": _facts(required=one.get("required"))
                for one in route.get("parameters", [])
            }
            for kind, body in route.get("requestBody", {}).get("content", {}).items():
                surface.update(fields(f"{owner} takes {kind}", body["schema"], sent=True))
            for status, answer in route["responses"].items():
                for body in answer.get("content", {}).values():
                    surface.update(fields(f"{owner} answers {status}", body["schema"], sent=False))
    return surface


def recipe_surface():
    """Each key with values that it takes, from the classes that `train` has loaded once it reads a recipe."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "recipe.toml").write_text('part = "relations"')
        recipe_refusal(Path(scratch, "recipe.toml"))
    surface = {}
    for model in _subclasses(BaseModel):
        fields = model.model_fields
        if model.__module__.startswith("scenecaps.") and {"part", "data", "training"} <= fields.keys():
            for part in _choices(fields["part"].annotation):
                surface[part] = dict(_keys(model))
    return dict(sorted(surface.items()))


def _subclasses(parent):
    for child in parent.__subclasses__():
        yield child
        yield from _subclasses(child)


def _keys(model, prefix=""):
    for name, field in model.model_fields.items():
        kind = _alternatives(field.annotation)[0]
        inner = get_args(kind)[0] if get_origin(kind) is list else kind
        if inspect.isclass(inner) and issubclass(inner, BaseModel):
            yield from _keys(inner, f"{prefix}{name}.")
        else:
            default = None if field.is_required() else field.get_default(call_default_factory=True)
            plain = default not in (None, [], {}) and kind is not bool and not _choices(kind)
            yield prefix + name, {"examples": [default] if plain else _examples(kind)}


def _examples(annotation):
    kind = _alternatives(annotation)[0]
    if get_origin(kind) is list:
        return [_examples(get_args(kind)[0])]
    if get_origin(kind) is dict:
        return [{"gizmo": _examples(get_args(kind)[1])[0]}]
    return _choices(kind) or {bool: [False, True], int: [1], float: [0.5], str: ["widget"]}[kind]


def as_text(value, depth=0):
    """JSON with a line for each member."""
    if depth == 3 or not value:
        return json.dumps(value)
    lines = (
        f"{' ' * (depth + 1)}{json.dumps(name)}: {as_text(one, depth + 1)}" for name, one in value.items()
    )
    return "{\n" + ",\n".join(lines) + "}" + "\n" * (depth == 0)


def whole_surface():
    with serving() as client:
        routes = http_surface(client)
    return {
        "commands": command_surface(),
        "formats": format_surface(),
        "http": routes,
        "recipes": recipe_surface(),
    }
