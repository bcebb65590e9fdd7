"""Work that many tests would do again, with the same outcome."""

import pickle
from copy import deepcopy
from dataclasses import fields
from hashlib import sha256

from annotrust.pipeline.jobs import Job

UNFITTED = {"warnings", "source", "read_with", "paths", "skipped", "batches"}
"""What no method reads of the answers."""
_attempt, _fits = Job.attempt, {}


def attempt_once(job, method, context, seen):
    """`Job.attempt`, which fits the same method to the same answers and gold only once."""
    given = [getattr(seen, own.name) for own in fields(seen) if own.name not in UNFITTED]
    key = sha256(pickle.dumps((method, context, type(seen), given))).digest()
    if key not in _fits:
        _fits[key] = _attempt(job, method, context, seen)
    return deepcopy(_fits[key])  # Known answers are written into it.
