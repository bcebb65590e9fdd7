"""Where downloads and encoded texts are kept between runs."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`ANNOTRUST_CACHE`, or the system's folder for caches."""
    import pooch

    return Path(os.environ.get("ANNOTRUST_CACHE") or pooch.os_cache("annotrust")).expanduser()
