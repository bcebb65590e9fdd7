"""Memory that was freed, and that the allocators would keep for later."""

import ctypes
import sys

import pyarrow as pa


def release_unused() -> None:
    """Give it back to the system. Of the C libraries, only GNU's has to be asked."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "malloc_trim"):
        library.malloc_trim(0)
