"""VRD's annotations as they are, with the size of each photo."""

from pathlib import Path

from scenecaps.core.errors import ScenecapsError
from scenecaps.formats.common.files import read_json, require_file
from scenecaps.formats.common.photo_frames import read_frame
from scenecaps.formats.common.tally import Tally
from scenecaps.formats.vrd import read_vrd
from scenecaps.training.datasets.downloads import locate, locate_folder
from scenecaps.training.datasets.plan import Plan


def add_vrd(plan: Plan, download: Path) -> None:
    sizes = {}
    for split in ("train", "test"):
        path = locate(download, f"json_dataset/annotations_{split}.json")
        photos = locate_folder(download, f"sg_dataset/sg_{split}_images")
        tally = Tally(path)
        for graph in read_vrd(path, photos):
            assert graph.image and graph.image.id is not None and graph.image.path is not None
            name, photo = graph.image.id, photos and photos / graph.image.path
            if photo and (frame := read_frame(photo)):
                sizes[name] = frame.width, frame.height
                # The boxes are in stored pixels, and training turns a photo upright.
                if frame.orientation in range(2, 9):
                    tally.count("photos not linked, since their EXIF data turns them")
                elif Path(name).name == name:
                    plan.photos[name] = photo
            elif graph.size:
                sizes[name] = graph.size
        # Training would take a missing size from COCO's copy of the photo, which has another scale.
        annotations = read_json(path)
        sized = {name: rows for name, rows in annotations.items() if name in sizes}
        if not sized:
            raise ScenecapsError(
                f"{path}: no image has a size; that takes sg_dataset/sg_{split}_images in {download}, "
                f"or {split}_image_metadata.json beside this file"
            )
        tally.count("images left out, since they have no size", len(annotations) - len(sized))
        tally.report()
        plan.add_json(f"vrd/annotations_{split}.json.gz", sized)
    plan.add_json("vrd/sizes.json", sizes)
    for name in ("objects.json", "predicates.json"):
        plan.add_copy(f"vrd/{name}", require_file(path.parent, name))
