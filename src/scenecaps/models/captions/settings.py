"""What a captioner is made of. Defaults follow the paper's code; recipes choose smaller sizes."""

from typing import Self

from pydantic import Field, PositiveInt, model_validator

from scenecaps.models.model_folder import Label, Settings
from scenecaps.pretrained import hub


class Architecture(Settings):
    width: PositiveInt = 1000
    attention_width: PositiveInt = 512
    dropout: float = Field(default=0.5, ge=0, lt=1)
    label_encoder: str = hub.LABEL_ENCODER
    # Not in the paper: frozen label vectors, a copy head in place of the vocabulary, and the constraint.
    copy_head: bool = False
    context_layers: int = Field(default=0, ge=0)  # not in the paper: a Transformer over the nodes
    global_feature: bool = False  # the photo's mean feature is one more node: the paper's SG2Caps-G
    visual_encoder: str = hub.IMAGE_ENCODER

    @model_validator(mode="after")
    def _copies_from_the_graph(self) -> Self:
        if self.copy_head and self.global_feature:
            raise ValueError("copy_head tells only the graph, so it does not go with global_feature")
        return self


class Assembly(Settings):
    """How much of a graph the captioner reads. recipes/sg2caps-paper.toml has the paper's values."""

    max_objects: PositiveInt = 12
    max_of_a_label: PositiveInt = 3
    max_relations: int = Field(default=8, ge=0)
    max_setting: int = Field(default=0, ge=0)
    min_object_score: float = Field(default=0.0, ge=0, le=1)
    nms_iou: float = Field(
        default=1.0, ge=0, le=1
    )  # an object goes if a surer one of its label overlaps more
    min_relation_score: float = Field(default=0.0, ge=0, le=1)
    min_attribute_score: float = Field(default=0.0, ge=0, le=1)
    max_attributes: int = Field(default=8, ge=0)  # of an object, among those with a score
    relations: bool = True
    interactions: bool = True
    and_edge: bool = False
    boxes: bool = True
    counts: bool = True
    main_first: bool = (
        False  # with a copy head: a caption opens with a large person or animal, if there is one
    )
    words: dict[Label, Label] = {}  # class names and the caption words that stand for them


class Search(Settings):
    beam_size: PositiveInt = 3
    max_words: int = Field(default=20, ge=4)
    # Finished captions compete by log probability over length to this power.
    length_penalty: float = Field(default=0.0, ge=0)

    # The rest is for a network without a copy head, which chooses from a vocabulary.
    ban_repeats: bool = True  # and unfinished endings. The paper's search bans nothing.
    # Words, such as colours, that a caption may use only if a label of its graph has them.
    only_from_graph: list[Label] = []
    # The same holds for every name of an object.
    grounded: bool = False
    # Taken off the log probability of a word of the setting that the graph lacks.
    setting_penalty: float = Field(default=0.0, ge=0)
    coverage: float = Field(default=0.0, ge=0)  # added to the log probability of a word of the graph
    min_nodes: PositiveInt = 1  # a smaller graph is told by rules, since the network would invent the rest
    # A caption that leaves out an edit of the last one gives way to the one that rules write.
    openings: bool = False


class CaptionSettings(Settings):
    network: Architecture
    assembly: Assembly
    search: Search
    words: list[str]  # with a copy head, the synonyms and leads whose vectors are stored
    closing_words: list[str]  # the words on which a caption may end
    objects: list[str]
    predicates: list[str]
    attributes: list[str]
    pairs: dict[str, list[str]] = {}  # with a copy head, the things that each thing may be "with"
    label_size: PositiveInt
    visual_size: PositiveInt | None = None  # of the global feature
    # With a copy head: how many joiners it writes, and how many features of a part it reads.
    # A folder that names neither has these.
    joiner_count: PositiveInt = 3
    feature_count: PositiveInt = 6

    @property
    def vocabulary_size(self) -> int:
        """The logits of words, which come before those of a graph's steps."""
        return self.joiner_count if self.network.copy_head else len(self.words)

    @property
    def labels(self) -> list[str]:
        """Every graph label that has an embedding, in the order of the table's rows."""
        return [*self.objects, *self.predicates, *self.attributes]

    @property
    def stored_words(self) -> list[str]:
        """Those whose vectors a network with a copy head carries, in the order of its table's rows."""
        return list(dict.fromkeys([*self.labels, *self.words]))
