"""Fetching a pinned file into the cache."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from annotrust.core.cache import cache_folder
from annotrust.core.errors import DownloadError, SettingError
from annotrust.core.progress import stage

TIMEOUT_SECONDS = 30


def fetch(url: str, sha256: str, size: int) -> Path:
    """The cached file with this checksum, downloaded first if it is absent or has changed."""
    import pooch

    url, folder = _mirrored(url), cache_folder() / "downloads"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with stage(f"Downloading {size / 1e6:.1f} MB"), _silenced(pooch.get_logger()):
            download = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
            return Path(
                pooch.retrieve(url, f"sha256:{sha256}", sha256, folder, downloader=download)
            )
    except OSError as error:  # The errors of requests are among these.
        raise DownloadError(f"Could not download {url}: {_cause(error, folder)}") from error
    except ValueError as error:
        raise DownloadError(
            f"{url} does not have the expected SHA-256 ({sha256}), so it was not kept. "
            "The download was damaged or the file has changed; try again, or use another mirror."
        ) from error


@contextmanager
def _silenced(logger: logging.Logger) -> Iterator[None]:
    """Pooch would print each download, and the library never prints."""
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def _mirrored(url: str) -> str:
    mirror = os.environ.get("ANNOTRUST_DATA_URL")
    if not mirror:
        return url
    if not mirror.startswith(("http://", "https://")):
        raise SettingError(
            f"ANNOTRUST_DATA_URL must start with http:// or https://, not {mirror!r}."
        )
    return mirror.rstrip("/") + urlsplit(url).path


def _cause(error: OSError, folder: Path) -> str:
    if not hasattr(error, "response"):
        return f"{error.strerror} in {folder}. Set ANNOTRUST_CACHE to a folder you can write to."
    answer = getattr(error.response, "status_code", None)
    cause = (
        f"the server answered {answer}." if answer else "there is no connection. Are you offline?"
    )
    return f"{cause} ANNOTRUST_DATA_URL can name a mirror."
