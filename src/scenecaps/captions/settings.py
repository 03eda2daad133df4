"""What a captioner is made of. Defaults follow the paper's code; recipes choose smaller sizes."""

from pydantic import Field, PositiveInt

from scenecaps.model_folder import Settings
from scenecaps.perception import hub


class Architecture(Settings):
    width: PositiveInt = 1000
    attention_width: PositiveInt = 512
    dropout: float = Field(default=0.5, ge=0, lt=1)
    label_encoder: str = hub.LABEL_ENCODER


class Assembly(Settings):
    """How much of a graph the captioner reads."""

    max_objects: PositiveInt = 12
    max_of_a_label: PositiveInt = 3
    max_relations: int = Field(default=8, ge=0)


class Search(Settings):
    beam_size: PositiveInt = 3
    max_words: int = Field(default=20, ge=4)
    # Finished captions compete by log probability over length to this power.
    length_penalty: float = Field(default=0.0, ge=0)
    # Words, such as colours, that a caption may use only if a label of its graph has them.
    only_from_graph: list[str] = []


class CaptionSettings(Settings):
    network: Architecture
    assembly: Assembly
    search: Search
    words: list[str]
    closing_words: list[str]  # the words on which a caption may end
    objects: list[str]
    predicates: list[str]
    attributes: list[str]
    label_size: PositiveInt

    @property
    def labels(self) -> list[str]:
        """Every graph label that has an embedding, in the order of the table's rows."""
        return [*self.objects, *self.predicates, *self.attributes]
