"""The formats that are no tables: CVAT's and PASCAL VOC's XML, and YOLO's lines."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import PurePath
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from annotrust.core.errors import InputError, preview
from annotrust.core.images import ENDINGS
from annotrust.io.read.boxes.drawings import Box, Drawing, as_answers, refuse_shape
from annotrust.io.read.namesakes import ItemFiles
from annotrust.io.read.options import ReadOptions
from annotrust.io.read.owners import owners_of
from annotrust.io.read.per_person import of_their_owners
from annotrust.io.read.raw import RawAnswers
from annotrust.io.read.silence import doubts_about
from annotrust.io.read.tables.decoding import to_utf8
from annotrust.io.read.tables.files import File, route_to, short_names

CLASS_LISTS = ("classes.txt", "obj.names", "data.yaml", "dataset.yaml", "data.yml", "labels.txt")
"""What YOLO's classes are listed in."""


def read_cvat(files: list[File], options: ReadOptions, *, is_gold: bool) -> list[RawAnswers]:
    """A file per job, whose annotator is its assignee. Else its folder or name tells."""
    drawings: dict[PurePath, list[Drawing]] = {file.path: [] for file in files}
    routes = [route_to(path.parent, path.stem) for path in drawings]
    owners = owners_of(routes, options, are_folders=False)
    owner = dict(zip(drawings, owners.names, strict=True))
    for file in files:
        with _blaming(file):
            root = _xml(file)
            who = root.findtext("meta/job/assignee/username") or root.findtext("meta/job/assignee")
            who = (who or "").strip() or owner[file.path]
            for shape in (*root.findall("track"), *root.findall("image/*")):
                if shape.tag not in ("box", "tag"):
                    refuse_shape(shape.tag)
            for image in root.findall("image"):
                boxes = list(map(_of_cvat, image.findall("box")))
                size = image.get("width"), image.get("height")
                drawings[file.path].append(Drawing(image.attrib["name"], who, boxes, size))
    may_doubt = doubts_about((path, d.item) for path, own in drawings.items() for d in own)
    names = short_names(drawings)
    parts = [
        as_answers(own, "cvat", names[path], in_doubt=[may_doubt and not d.boxes for d in own])
        for path, own in drawings.items()
    ]
    return parts if is_gold else of_their_owners(parts, owners, options)


def read_voc(files: list[File], items: ItemFiles) -> RawAnswers:
    """A file per image. Corners are taken as they are written."""
    drawings, endings = [], {}
    for file in files:
        with _blaming(file):
            root, (item, who, _) = _xml(file), items.named[file.path]
            # A file that was copied or renamed keeps another image's name inside.
            ending = PurePath(root.findtext("filename", "").strip()).suffix
            if ending.lower() in ENDINGS and not items.has_earlier(item):
                endings[item] = ending
            size = root.findtext("size/width"), root.findtext("size/height")
            drawings.append(Drawing(item, who, list(map(_of_voc, root.findall("object"))), size))
    drawings = [own._replace(item=own.item + endings.get(own.item, "")) for own in drawings]
    return _from_folders(drawings, "voc", files, items)


def read_yolo(
    files: list[File], items: ItemFiles, others: list[File], options: ReadOptions
) -> RawAnswers:
    """A file per image. Classes are named by the nearest list."""
    lists = {file.path.parent: file for file in others if file.path.name in CLASS_LISTS}
    classes_in = cache(lambda folder: _classes(lists[folder], options))
    drawings, is_named = [], set()
    for file in files:
        classes = next(
            (classes_in(folder) for folder in file.path.parents if folder in lists), None
        )
        boxes = []
        for number, line in enumerate(_text(file, options).splitlines(), 1):
            with _blaming(file, f", line {number}"):
                boxes += [_of_yolo(line.split(), classes)] if line.strip() else []
        drawings.append(Drawing(*items.named[file.path][:2], boxes))
        is_named.add(classes is not None)
    if len(is_named) > 1:
        raise InputError("Only some YOLO folders name their classes. Give each a classes.txt.")
    raw = _from_folders(drawings, "yolo", files, items)
    warning = (
        "Found no classes.txt or data.yaml, so each number is taken for the same class in all."
    )
    return replace(raw, warnings=[*raw.warnings, *[warning] * (False in is_named)])


def _from_folders(
    drawings: list[Drawing], format: str, files: list[File], items: ItemFiles
) -> RawAnswers:
    turns = [items.named[file.path].turn for file in files]
    lists_blanks = not all(own.boxes for own in drawings)
    name = f"the {format.upper()} files"
    return items.confirmed(
        as_answers(drawings, format, name, turn=turns, lists_blanks=lists_blanks)
    )


def _name(path: PurePath) -> str:
    return "/".join(path.parts[-3:])


@contextmanager
def _blaming(file: File, place: str = "") -> Iterator[None]:
    place = _name(file.path) + place
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}.") from None
    except (KeyError, TypeError, ValueError, ParseError) as error:
        fault = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{place}: {fault}. Mend that, or export the file again.") from error


def _xml(file: File) -> Any:
    from defusedxml.ElementTree import fromstring

    return fromstring(file.data)


def _text(file: File, options: ReadOptions) -> str:
    return to_utf8(file.data, file.path.name, options.encoding)[0].decode()


def _of_cvat(box: Element) -> Box:
    corners = [box.attrib[key] for key in ("xtl", "ytl", "xbr", "ybr")]
    return Box.between(corners, box.attrib["label"]).turned(float(box.get("rotation", 0)), 0.5)


def _of_voc(thing: Element) -> Box:
    for shape in ("polygon", "mask", "robndbox"):
        if thing.find("bndbox") is None and thing.find(shape) is not None:
            refuse_shape(shape)
    corners = {corner.tag: corner.text for corner in thing.findall("bndbox/*")}
    label = (thing.findtext("name") or "").strip()
    return Box.between([corners[key] for key in ("xmin", "ymin", "xmax", "ymax")], label)


def _of_yolo(cells: list[str], classes: dict[int, str] | None) -> Box:
    """A detector adds its confidence as a sixth number."""
    if len(cells) > 6:
        refuse_shape("polygon")
    if len(cells) < 5 or not re.fullmatch(r"\d+(\.0*)?", cells[0]):
        raise ValueError("expected a class's number, the centre's x and y, a width and a height")
    (x, y, width, height), k = map(float, cells[1:5]), int(float(cells[0]))
    if classes is not None and k not in classes:
        raise ValueError(f"the class {k} is not in the list, which has {preview(classes.values())}")
    return Box.of((x - width / 2, y - height / 2, width, height), classes[k] if classes else str(k))


def _classes(file: File, options: ReadOptions) -> dict[int, str]:
    text = _text(file, options)
    if file.path.suffix in (".txt", ".names"):
        return dict(enumerate(line.strip() for line in text.rstrip().splitlines()))
    import yaml

    with _blaming(file):
        try:
            names = yaml.load(text, yaml.BaseLoader)["names"]  # It keeps a class "no" as text.
        except yaml.YAMLError as error:
            raise ValueError(" ".join(str(error).split())) from error
        return {
            int(k): v for k, v in (names.items() if isinstance(names, dict) else enumerate(names))
        }
