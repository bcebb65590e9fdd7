"""The command line: a thin layer over the Python API.

Commands import the library inside their bodies, so that `--help` is instant.
"""

import atexit
import gc
import os
import sys

from annotrust.cli.app import app
from annotrust.cli.asking import choose_offer, is_terminal
from annotrust.cli.console import complain
from annotrust.core.errors import AmbiguousInput, AnnotrustError


def main() -> None:
    """Run a command. Exits with 2 for a wrong call or bad input, and 1 for anything else."""
    # Importing makes very many objects and no garbage, so looking for some is time lost.
    gc.set_threshold(100_000)
    # Between two products, idle threads would spin on the cores that the other work needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    atexit.register(gc.freeze)  # Nor is there any use in collecting on the way out.
    try:
        try:
            app(prog_name="annotrust")
        except AmbiguousInput as error:
            if not (error.offers and is_terminal()):
                raise
            app([*sys.argv[1:], *choose_offer(error)], prog_name="annotrust")
    except AnnotrustError as error:
        complain(error)
        sys.exit(1 if isinstance(error, OSError) else 2)
