"""What the pages share: their templates, and the style sheets and scripts that they embed."""

from base64 import b64encode
from contextlib import suppress
from functools import cache
from hashlib import sha256
from math import log10
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from annotrust.core.cache import cache_folder
from annotrust.core.errors import plural, plural_of
from annotrust.core.version import __version__
from annotrust.report import axes, wording

_PACKAGE = Path(__file__).parents[1]
_LOADER = jinja2.FileSystemLoader(
    [_PACKAGE / "report/templates", *_PACKAGE.glob("kinds/*/templates")]
)


class Asset(NamedTuple):
    """A style sheet or script, with the hash by which the page's security policy admits it."""

    source: Markup
    digest: str


def asset(*names: str) -> Asset:
    source = "\n".join(_LOADER.get_source(_environment(), name)[0] for name in names)
    return Asset(Markup(source), "sha256-" + b64encode(sha256(source.encode()).digest()).decode())


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


class _Compiled(jinja2.FileSystemBytecodeCache):
    """Compiling the templates takes longer than filling them. Where the disk fails, it must do."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def _environment() -> jinja2.Environment:
    versions = f"{__version__}-{jinja2.__version__}"
    environment = jinja2.Environment(
        loader=_LOADER,
        bytecode_cache=_Compiled(str(cache_folder() / "templates" / versions)),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    words = (getattr(wording, name) for name in wording.__all__)
    environment.filters |= {
        f.__name__: f for f in (*words, plural, plural_of, axes.x, axes.y, log10)
    }
    environment.globals |= {
        f.__name__: f for f in (axes.count_axis, axes.log_axis, axes.share_axis)
    }
    return environment
