"""A trained attribute model, applied to scene graphs."""

import numpy as np

from scenecaps.core import boxes
from scenecaps.core.arrays import descending, sigmoid, softmax
from scenecaps.core.graph import SceneGraph, SceneObject, Tag, plain_label
from scenecaps.language.lexicon import lexicon
from scenecaps.language.phrases import is_action
from scenecaps.language.relabelling import with_known_labels
from scenecaps.models.attributes.inputs import object_features, objects_summary, photo_features
from scenecaps.models.attributes.settings import AttributeSettings
from scenecaps.models.calibration import UNCALIBRATED, calibrated
from scenecaps.models.predictor import Predictor
from scenecaps.models.relations.scene import Scene
from scenecaps.models.runtimes import Network
from scenecaps.pretrained.labels import LabelVectors


class AttributePredictor(Predictor):
    PART, SETTINGS, MODULE = "attributes", AttributeSettings, "attributes.network.AttributeNetwork"

    def __init__(self, settings: AttributeSettings, network: Network, fingerprint: str = "") -> None:
        self.settings = settings
        self.fingerprint = fingerprint
        self._network, self._aligned = network, settings.network.text_aligned
        self._vectors = LabelVectors(
            settings.network.label_encoder, settings.labels, network.table("label_vectors")
        )

    @staticmethod
    def methods(settings: AttributeSettings) -> list[str]:
        return ["of_objects", *["of_photos"] * bool(settings.setting)]

    def object_scores(self, graph: SceneGraph, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """[objects, attributes] and [objects, names]. Without a box, or for another class's name, zero."""
        scene = self._scene(graph)
        features = object_features(grid, scene.fractions(), self._aligned)
        attributes, names = self._network("of_objects", features, scene.label_vectors)
        labels = [plain_label(item.label or "") for item in graph.objects]
        fits = np.array([[kind == label for kind, _ in self.settings.names] for label in labels], bool)
        attributes, names = sigmoid(attributes), softmax(np.where(fits, names, -1e9)) * fits
        boxed = scene.has_box[:, None]
        return self._calibrated(attributes * boxed, "attributes"), self._calibrated(names * boxed, "names")

    def setting_scores(self, graph: SceneGraph, grid: np.ndarray | None) -> np.ndarray:
        """[words]. Without a photo, they are guessed from the objects."""
        features = (
            np.zeros(3 * self.settings.visual_size, np.float32)
            if grid is None
            else photo_features(grid, self._aligned)
        )
        summary = objects_summary(self._scene(graph)) if graph.objects else self._vectors.blank
        scores = sigmoid(self._network("of_photos", features[None], summary[None])[0][0])
        return self._calibrated(scores, "guessed setting" if grid is None else "setting")

    def add_setting(self, graph: SceneGraph, grid: np.ndarray | None) -> None:
        """Unless a person has stated one."""
        if self.settings.setting and not graph.setting and (graph.objects or grid is not None):
            output, scores = self.settings.output, self.setting_scores(graph, grid)
            graph.setting = _best(scores, self.settings.setting, output.max_setting, output.min_setting_score)

    def describe_objects(self, graph: SceneGraph, grid: np.ndarray, *, rename: bool) -> None:
        """Give each object its best attributes, unless a person has described it, and maybe a finer label."""
        output = self.settings.output
        for item, attributes, names in zip(graph.objects, *self.object_scores(graph, grid), strict=True):
            area = boxes.area(boxes.fractions(item.box, graph.size)) if item.box and graph.size else 0.0
            if area < output.min_area:
                continue
            described = any(tag.score is None for tag in item.attributes)
            if not described and (output.people or not lexicon().is_person(item.label)):
                said = {plain_label(tag.label) for tag in item.attributes}
                tags = self._likely(item, attributes)
                item.attributes += [tag for tag in tags if tag.label not in said]
            if rename and self.settings.names:
                self._rename(item, names)

    def _likely(self, item: SceneObject, scores: np.ndarray) -> list[Tag]:
        output, words = self.settings.output, self.settings.attributes
        if output.actions is None:
            return _best(scores, words, output.max_of_an_object, output.min_score)
        kinds = lexicon().lineage(lexicon().category(item.label))
        own = {word for kind in kinds for word in output.actions.get(kind.word, ())}
        looks, actions = np.array([(not is_action(word), word in own) for word in words]).T
        return [
            *_best(scores * looks, words, output.max_of_an_object, output.min_score),
            *_best(scores * actions, words, 1, output.min_score),
        ]

    def _rename(self, item: SceneObject, scores: np.ndarray) -> None:
        labels = [name for _, name in self.settings.names]
        for tag in _best(scores, labels, 1, self.settings.output.min_name_score):
            item.label = tag.label

    def _scene(self, graph: SceneGraph) -> Scene:
        return Scene.from_graph(with_known_labels(graph, self.settings.labels), self._vectors)

    def _calibrated(self, scores: np.ndarray, kind: str) -> np.ndarray:
        return calibrated(scores, self.settings.calibration.get(kind, UNCALIBRATED))


def _best(scores: np.ndarray, words: list[str], most: int, least: float) -> list[Tag]:
    numbers = descending(scores)[:most]
    return [
        Tag(label=words[number], score=round(score, 3))
        for score, number in zip(scores[numbers].tolist(), numbers.tolist(), strict=True)
        if score and score >= least
    ]
