"""What the attribute network reads. Shapes: O objects, V channels of a visual feature and L of a label."""

import math

import numpy as np

from scenecaps.core.arrays import unit
from scenecaps.models.relations.scene import Scene
from scenecaps.pretrained.encoders import patch_shares, pool_boxes
from scenecaps.pretrained.siglip import CHANNELS, pooler

CENTRE = 0.5  # of a box's sides. The middle of a box is mostly the object, and its corners mostly not.
_REGIONS = np.array([[0, 0, 1, 0.4], [0, 0.6, 1, 1], [0.2, 0.2, 0.8, 0.8]])  # sky, ground and subject
_WHOLE = np.array([[0.0, 0, 1, 1]])
SCALE = math.sqrt(CHANNELS)  # brings a unit vector's components near 1


def _pooled(grid: np.ndarray, boxes: np.ndarray, aligned: bool) -> np.ndarray:
    if not aligned:
        return pool_boxes(grid, boxes)
    shares, patches = patch_shares(grid, boxes), grid.reshape(-1, grid.shape[2])
    return np.concatenate(
        [SCALE * pooler()(patches[:, :CHANNELS], shares), shares @ patches[:, CHANNELS:]], axis=1
    )


def object_features(grid: np.ndarray, boxes: np.ndarray, aligned: bool) -> np.ndarray:
    """The features under each box and under its middle, [O, 2V]. Boxes are fractions of the photo, [O, 4]."""
    centres = np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2)
    return np.concatenate(
        [_pooled(grid, boxes, aligned), pool_boxes(grid, centres + CENTRE * (boxes - centres))], axis=1
    )


def photo_features(grid: np.ndarray, aligned: bool) -> np.ndarray:
    """[3V]."""
    regions = pool_boxes(grid, _REGIONS)
    return (np.concatenate([_pooled(grid, _WHOLE, aligned), regions[:2]]) if aligned else regions).ravel()


def objects_summary(scene: Scene) -> np.ndarray:
    """The labels' mean, [L], in which large objects count more and a crowd counts once."""
    boxes = scene.fractions()
    sizes = np.where(scene.has_box, (boxes[:, 2:] - boxes[:, :2]).prod(axis=1), 0.1) ** 0.25 + 1e-3
    same = (scene.label_vectors @ scene.label_vectors.T > 0.999).sum(axis=1).clip(min=1)
    return unit(sizes / same @ scene.label_vectors).astype(np.float32)
