"""The command line: a thin layer over the Python API.

Commands import the library inside their bodies, so that `--help` is instant.
"""

import sys

from annotrust.cli.app import app
from annotrust.cli.console import complain
from annotrust.core.errors import AnnotrustError


def main() -> None:
    """Run a command. Exits with 2 for a wrong call or bad input, and 1 for anything else."""
    try:
        app(prog_name="annotrust")
    except AnnotrustError as error:
        complain(error)
        sys.exit(1 if isinstance(error, OSError) else 2)
