"""What the whole command costs, in a new process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def cost_of(tables, arguments):
    """`tables` are by file name. A child's peak memory starts from that of this process."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, table in tables.items():
            table.to_csv(Path(scratch, name), index=False)
        command = f"-m annotrust aggregate {arguments} --out out --quiet"
        child = subprocess.Popen([sys.executable, *command.split()], cwd=scratch)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, command)
    return {"CPU seconds": usage.ru_utime + usage.ru_stime, "Peak GB": usage.ru_maxrss / 2**20}
