"""Stored models and results: every format in, the newest out."""
