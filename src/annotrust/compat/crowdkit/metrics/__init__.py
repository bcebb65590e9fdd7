"""`crowdkit.metrics`."""

from annotrust.compat.crowdkit.metrics import data, workers

__all__ = ["data", "workers"]
