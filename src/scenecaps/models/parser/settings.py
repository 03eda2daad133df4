"""What the parser is made of."""

from pydantic import PositiveInt

from scenecaps.models.model_folder import Settings


class ParserSettings(Settings):
    feature_size: PositiveInt
    width: PositiveInt = 192
    layers: PositiveInt = 3
    dropout: float = 0.15
