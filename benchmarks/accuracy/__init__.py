"""Accuracy and calibration, beside crowd-kit and cleanlab. `make bench-accuracy` runs it."""
