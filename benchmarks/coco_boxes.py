"""Write one split of DATA/annotations.json (see coco.py) as a COCO file, for --boxes."""

import argparse
import json
from pathlib import Path
from typing import Any


def write_coco(labels: dict[str, Any], out: Path) -> Path:
    """`labels` maps each file's name to its width, height and objects."""
    names = sorted({thing["category"] for entry in labels.values() for thing in entry["objects"]})
    images, annotations = [], []
    for number, (name, entry) in enumerate(sorted(labels.items()), 1):
        size = {"width": entry["width"], "height": entry["height"]}
        images.append({"id": number, "file_name": name, **size})
        for thing in entry["objects"]:
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": number,
                    "category_id": names.index(thing["category"]) + 1,
                    "bbox": thing["box"],
                    "area": thing["area"],
                    "iscrowd": int(thing["crowd"]),
                    "attributes": thing.get("attributes", {}),
                }
            )
    categories = [{"id": number, "name": name} for number, name in enumerate(names, 1)]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(
        json.dumps({"images": images, "annotations": annotations, "categories": categories})
    )
    return out


def coco_boxes(data: Path, split: str, out: Path) -> Path:
    labels = json.loads((data / "annotations.json").read_text())
    return write_coco({n: entry for n, entry in labels.items() if n.startswith(f"{split}/")}, out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("split")
    parser.add_argument("out", type=Path)
    print(coco_boxes(**vars(parser.parse_args())))
