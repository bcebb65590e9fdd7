"""What an encoder found for each text or picture, kept on disk."""

import hashlib
import sqlite3
from collections.abc import Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from annotrust.core.cache import cache_folder


class Table(NamedTuple):
    name: str
    column: str


# Every release shares these files, so a new fact about a text gets a table of its own.
VECTORS = Table("vectors", "vector")
IMAGES = Table("images", "vector")
CUTS = Table("cuts", "n_tokens")


class EncoderCache:
    """One table of a model and prompt, by the hash of the text. If the disk fails, it is empty."""

    def __init__(self, model: str, prompt: str | None, table: Table) -> None:
        self.model, self.table = model, table
        key = _identity(model) if prompt is None else repr((_identity(model), prompt))
        self.path = cache_folder() / "encodings" / f"{_digest(key).hex()}.sqlite"

    def read(self, texts: list[str]) -> dict[str, Any]:
        found, query = {}, f"SELECT {self.table.column} FROM {self.table.name} WHERE key=?"
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as database:
            for text in texts:
                if row := database.execute(query, [_digest(text)]).fetchone():
                    found[text] = row[0]
        return found

    def write(self, values: Mapping[str, Any]) -> None:
        rows = [(_digest(text), value) for text, value in values.items()]
        with suppress(OSError, sqlite3.Error), closing(self._connect()) as database, database:
            database.executemany(f"INSERT OR REPLACE INTO {self.table.name} VALUES (?, ?)", rows)

    def _connect(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        database, (name, column) = sqlite3.connect(self.path), self.table
        database.execute(f"CREATE TABLE IF NOT EXISTS {name} (key BLOB PRIMARY KEY, {column} BLOB)")
        return database


def _identity(model: str) -> str:
    """A hub name, or the state of a folder's files: a model retrained in place is a new one."""
    folder = Path(model).resolve()
    if not folder.is_dir():
        return model
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return repr([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in files])


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
