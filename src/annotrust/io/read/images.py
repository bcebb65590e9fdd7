"""Which file each item's picture is in."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import as_text
from annotrust.core.images import ENDINGS, is_at_hand, is_web, located
from annotrust.core.responses import R, Responses
from annotrust.io.read.columns import matching
from annotrust.io.read.tables.files import BOX_FORMATS
from annotrust.io.read.tables.table import spell

NAMES = ("image", "imagepath", "imagefile", "imageurl", "img", "photo", "picture", "filename")


def with_images(data: R, folder: str | None, inputs: list[str]) -> R:
    """Look in the `folder`, or else beside the inputs, in `images` there, and in this folder."""
    names = image_names(data, is_sure=folder is not None or data.source.format == "yolo")
    if names is None:
        return data
    depth = 3 if data.source.format in BOX_FORMATS else 1  # Those lie in a folder per annotator.
    depth += bool(data.source.id_prefixes)
    near = list(dict.fromkeys(p for path in inputs for p in Path(path).parents[:depth]))[:20]
    usual = [own for place in (*near, Path()) for own in (place, place / "images")]
    paths = located(names, usual if folder is None else [Path(folder)])
    if folder is not None and not any(map(is_at_hand, paths)):
        raise InputError(
            f"{folder} has none of the images, such as {preview(names, 2)}. Give the folder from "
            "which those names lead to the files."
        )
    if data.content.image is not None and folder is None:
        paths = np.where(data.content.image == "", paths, data.content.image)
    lost = [own for own, name in zip(paths, names, strict=True) if own == name and name]
    lost = [name for name in lost if not (is_web(name) or is_at_hand(name))]
    if lost and any(map(is_at_hand, paths[:: len(paths) // 100 + 1])):
        data = data.with_warnings(
            f"Found no file for {plural(len(lost), 'image')}: {preview(lost, 3)}."
        )
    return replace(data, content=replace(data.content, image=paths))


def image_names(data: Responses, is_sure: bool = False) -> list[str] | None:
    """The pictures' names, from a column with a usual name or else from the items' ids."""
    fields = data.item_fields
    for column in (column for name in NAMES for column in matching(fields.columns, name)):
        names = [spell(cell).strip() for cell in fields[column]]
        has_paths = column.lower() == "image" and any("/" in name for name in names)
        if is_sure or has_paths or any(map(_is_image, names)):
            return names
    are_files = is_sure or any(map(_is_image, as_text(data.items[:100])))
    return list(as_text(data.items)) if are_files else None


def _is_image(name: str) -> bool:
    return name.lower().partition("?")[0].endswith(ENDINGS) or name.lower().endswith(ENDINGS)
