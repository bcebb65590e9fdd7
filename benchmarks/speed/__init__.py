"""Time and memory: beside crowd-kit, against fixed limits, and on a cluster."""
