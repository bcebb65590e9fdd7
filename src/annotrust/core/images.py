"""The items' pictures: where their files are, and what is in them."""

import re
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from annotrust.core.arrays import Array
from annotrust.core.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

ENDINGS = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif")
N_PROBES = 50
"""This many of the names are looked for, to find which folders hold the files."""


def is_web(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def bare(name: str) -> str:
    """A picture's name without its ending, as YOLO has it."""
    return name.rpartition(".")[0] if name.lower().endswith(ENDINGS) else name


def located(names: Sequence[str], folders: Iterable[Path]) -> Array:
    """The absolute path of each file that is in one of the folders, and else its name as it is.

    A tool may have put folders of its own before a name, a batch may have its own folder `images`,
    and YOLO leaves out the ending.
    """
    last = [re.split(r"[/\\=]", name)[-1] for name in names]
    spellings = [names, [re.sub(r"(?<=/)(?=[^/]*$)", "images/", name) for name in names]]
    spellings += [last] if len({*last}) == len({*names}) else []
    probes = np.flatnonzero(last)[:: len(names) // N_PROBES + 1].tolist()
    paths, is_open = np.array(names, object), np.array(list(map(bool, last)), bool)
    for folder, spelled in product(
        filter(Path.is_dir, folders), dict.fromkeys(map(tuple, spellings))
    ):
        if any(_found(folder / spelled[k]) for k in probes):
            for k in np.flatnonzero(is_open).tolist():
                if path := _found(folder / spelled[k]):
                    paths[k], is_open[k] = str(path.absolute()), False
    return paths


def is_at_hand(name: str) -> bool:
    """Whether `located` found this file, and it is still there."""
    return Path(name).is_absolute() and _is_file(Path(name))


def open_image(name: str, side: int) -> "Image":
    """Upright and in RGB, with no side longer than this. `info["size"]` is its full size."""
    from PIL import ExifTags, Image, ImageOps

    if not is_at_hand(name):
        mend = "Download it" if is_web(name) else "Check its name"
        raise InputError(
            f"Found no image file {name}. {mend}, and give its folder as images (--images)."
        )
    try:
        with Image.open(name) as file:
            is_turned = file.getexif().get(ExifTags.Base.Orientation, 0) in range(5, 9)
            size = file.size[::-1] if is_turned else file.size
            file.draft(None, (side, side))
            image = ImageOps.exif_transpose(file)
            if image.mode.startswith(("I", "F")):  # Scans and X-rays have more than 8 bits.
                levels = np.asarray(image, float)
                levels = (levels - levels.min()) * 255 / (np.ptp(levels) or 1)
                image = Image.fromarray(levels.astype(np.uint8))
            image.thumbnail((side, side))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{name} is damaged or no image ({error}). Replace the file.") from error
    flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    flat = flat.convert("RGB")
    flat.info = {"size": size}
    return flat


def _found(path: Path) -> Path | None:
    endings = () if path.suffix.lower() in ENDINGS else (*ENDINGS, *map(str.upper, ENDINGS))
    return next(filter(_is_file, (Path(f"{path}{ending}") for ending in ("", *endings))), None)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # A name can be too long for a file.
        return False
