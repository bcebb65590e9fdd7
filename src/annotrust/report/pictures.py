"""The items' pictures within a page, which then needs no file beside it."""

from base64 import b64encode
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

from annotrust.core.errors import InputError
from annotrust.core.images import open_image
from annotrust.core.responses import Responses
from annotrust.io.read.images import image_names

SIDE, SMALLEST = 1600, 640
N_LARGE = 200
"""On a page with more pictures than this they get smaller, so that it stays under about 50 MB."""


class Picture(NamedTuple):
    address: str
    size: tuple[int, int]
    """The size of the picture in its file."""


def side_among(count: int) -> int:
    return max(int(SIDE * min(N_LARGE / max(count, 1), 1) ** 0.5), SMALLEST)


def addresses(data: Responses, side: int) -> Callable[[str], str]:
    """A function from a picture's name to its address, which is the name unless it was found."""
    names, paths = image_names(data), data.content.image
    files = {} if names is None or paths is None else dict(zip(names, paths, strict=True))

    def address_of(name: str) -> str:
        picture = embedded(files[name], side) if name in files else None
        return name if picture is None else picture.address

    return address_of


def embedded(name: str, side: int) -> Picture | None:
    """A copy of the picture without its metadata, or None if it cannot be read."""
    try:
        image = open_image(name, side)
    except InputError:
        return None
    image.save(file := BytesIO(), "JPEG", quality=80)
    address = f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
    return Picture(address, image.info["size"])
