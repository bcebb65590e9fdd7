"""Final boxes as a COCO file, and as Label Studio's predictions."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from annotrust.core.arrays import Floats
from annotrust.core.boxes import PLACE, SIZE, Boxes
from annotrust.core.errors import SettingError
from annotrust.core.ids import as_text
from annotrust.core.images import is_at_hand, open_image
from annotrust.io.read.images import image_names
from annotrust.io.write.atomic import Writer
from annotrust.io.write.label_studio import prediction_files
from annotrust.io.write.tables import write_json
from annotrust.kinds.boxes.result import BoxResult


def coco(result: BoxResult) -> dict[str, Writer]:
    """The COCO file, in pixels, with each box's confidence as its `score`. Ids count from 1."""
    data, fit = result.data, result.fit
    items, names = np.flatnonzero(data.per_unit + data.is_known), _file_names(data)
    sizes = _sizes(data, "coco" if data.in_fractions else None)
    places = np.column_stack(fit.final[1:5])
    places = places * np.tile(sizes[fit.final.item], 2) if data.in_fractions else places
    boxes = zip(
        fit.final.item.tolist(),
        places.round(2).tolist(),
        fit.final.label.tolist(),
        fit.probability[fit.chosen].round(4).tolist(),
        strict=True,
    )
    file = {
        "info": {"description": f"Aggregated by annotrust ({result.model.method.name})"},
        "images": [
            {"id": k + 1, "file_name": names[k]}
            | {
                side: round(size)
                for side, size in zip(PLACE[2:], sizes[k], strict=True)
                if size > 0
            }
            for k in items.tolist()
        ],
        "annotations": [
            {"id": n, "image_id": item + 1, "category_id": label + 1, "bbox": box}
            | {"area": round(box[2] * box[3], 2), "iscrowd": 0, "score": score}
            for n, (item, box, label, score) in enumerate(boxes, 1)
        ],
        "categories": [{"id": k, "name": name} for k, name in enumerate(as_text(data.classes), 1)],
    }
    return {"coco.json": partial(write_json, value=file)}


def label_studio(result: BoxResult, **names: str | None) -> dict[str, Writer]:
    """A result per box, in percent of its image. A task's score is the confidence of its item."""
    data, fit, classes = result.data, result.fit, as_text(result.data.classes)
    whole = 1 if data.in_fractions else np.tile(_sizes(data, "label-studio")[fit.final.item], 2)
    percents = (100 * np.column_stack(fit.final[1:5]) / whole).round(4).tolist()
    values: list[list[dict[str, Any]]] = [[] for _ in data.items]
    for item, place, label in zip(fit.final.item, percents, fit.final.label, strict=True):
        value = dict(zip(PLACE, place, strict=True))
        values[item].append(value | {"rotation": 0, "rectanglelabels": [classes[label]]})
    method = result.model.method.name
    return prediction_files(data, method, "rectanglelabels", values, fit.item_confidence(), **names)


def _file_names(data: Boxes) -> list[str]:
    """The pictures' names as in the input, with the file's ending where that was left out."""
    names = image_names(data, is_sure=True) or []
    names = [name or item for name, item in zip(names, as_text(data.items), strict=True)]
    files = map(Path, names if data.content.image is None else data.content.image)
    return [
        name + file.suffix * (Path(name).name == file.stem)
        for name, file in zip(names, files, strict=True)
    ]


def _sizes(data: Boxes, needed_by: str | None) -> Floats:
    """The images' sizes as the input states them, or else as the files have them."""
    sizes = data.stated_sizes.copy()
    for item in np.flatnonzero(np.isnan(sizes).any(axis=1)).tolist():
        if is_at_hand(data.picture(item)):
            sizes[item] = open_image(data.picture(item), 1).info["size"]
    for item in data.marks.item[np.isnan(sizes[data.marks.item, 0])][: bool(needed_by)]:
        raise SettingError(
            f"The {needed_by} export needs the size of the image {data.items[item]}. Give the "
            f"pictures' folder (--images), or the columns {' and '.join(SIZE)} in --items."
        )
    return sizes


EXPORTS = {"coco": coco, "label-studio": label_studio}
