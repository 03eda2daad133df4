import numpy as np
from PIL import Image

from scenecaps.perception.networks import Networks
from scenecaps.pretrained import colours, hub
from scenecaps.pretrained.quality import QUALITIES
from scenecaps.training.cache import FeatureCache

CPU = "cpu"


def flag():
    photo = Image.new("RGB", (360, 240), "white")
    photo.paste("red", (0, 0, 180, 120))
    photo.paste("navy", (90, 120, 180, 240))
    return photo


def test_each_patch_holds_the_shares_of_its_colours():
    shares = colours.colour_grid(flag(), 2, 2) / colours.SCALE
    vivid_light_red, vivid_dark_blue, white = 3, 4 * 8 + 2, colours.BINS - 1
    expected = np.zeros((2, 2, colours.BINS))
    expected[0, 0, vivid_light_red] = expected[:, 1, white] = 1
    expected[1, 0, [vivid_dark_blue, white]] = 0.5
    np.testing.assert_allclose(shares, expected, atol=1e-6)


def test_training_and_describing_see_the_same_features(tmp_path):
    name, file = hub.VISUAL_ENCODER + colours.SUFFIX, tmp_path / "flag.png"
    flag().save(file)
    cache = FeatureCache(name, CPU)
    cache.fill([file])
    (grids,) = Networks(hub.DETECTOR, None, [hub.VISUAL_ENCODER], CPU, QUALITIES["balanced"]).grids([flag()])
    assert grids(name).shape[2] == grids(hub.VISUAL_ENCODER).shape[2] + colours.BINS
    np.testing.assert_allclose(cache.grid(file), grids(name), atol=0.02, rtol=0.01)
