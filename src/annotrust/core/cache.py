"""Where downloads, encoded texts and compiled templates are kept between runs."""

import os
from pathlib import Path


def cache_folder() -> Path:
    """`ANNOTRUST_CACHE`, or the system's folder for caches."""
    import platformdirs

    folder = os.environ.get("ANNOTRUST_CACHE") or platformdirs.user_cache_dir("annotrust")
    return Path(folder).expanduser()
