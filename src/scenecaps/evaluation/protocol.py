"""How predictions were made, as their records state it in the field `protocol`."""

import json
from collections import Counter
from typing import Literal

from pydantic import BaseModel, ValidationError

from scenecaps.core.errors import ScenecapsError, explain
from scenecaps.core.graph import SceneGraph

NOT_STATED = "not stated"
MIXED = "mixed"


class Protocol(BaseModel, frozen=True):
    """The task, and the three switches of the CAPSGG paper's unified protocol. None is not stated."""

    task: Literal["predcls", "sgcls", "sgdet"] | None = None
    overlap: bool | None = None
    validation_set: bool | None = None
    frequency_bias: bool | None = None


class _Record(BaseModel):
    protocol: Protocol | None = None


class ProtocolCensus:
    """Counts what the records state. `fallback` stands in where they state nothing."""

    def __init__(self, fallback: Protocol) -> None:
        self._fallback = fallback
        self._stated: Counter[Protocol] = Counter()

    def add(self, place: str, graph: SceneGraph) -> None:
        try:
            record = _Record.model_validate(graph.model_extra)
        except ValidationError as error:
            raise ScenecapsError(f"{place}: {explain(error)}") from error
        self._stated[record.protocol or Protocol()] += 1

    def settings(self) -> dict[str, str | bool]:
        values = {name: list(self._values(name)) for name in Protocol.model_fields}
        return {name: found[0] if len(found) == 1 else MIXED for name, found in values.items()}

    def warnings(self) -> list[str]:
        warnings = []
        for name, option in self._fallback:
            values = self._values(name)
            counts = ", ".join(f"{json.dumps(value)} in {count:,}" for value, count in values.items())
            if len(values) > 1:
                warnings.append(f"the predicted records disagree on protocol.{name}: {counts}")
            elif option is not None and option not in values:
                warnings.append(
                    f"an option says that protocol.{name} is {json.dumps(option)}, "
                    f"but the report follows the predicted records: {counts}"
                )
        return warnings

    def _values(self, name: str) -> Counter[str | bool]:
        values: Counter[str | bool] = Counter()
        for protocol, count in self._stated.items():
            choices = getattr(protocol, name), getattr(self._fallback, name), NOT_STATED
            values[next(choice for choice in choices if choice is not None)] += count
        return values
