"""The audit of annotators: how accurate each one is, and who needs attention.

`account.py` puts the steps in order, and is the place to start reading.
"""

from annotrust.analysis.audit.account import Audit, timed_remarks, unjudged
from annotrust.analysis.audit.by_group import accuracy_by_group
from annotrust.analysis.audit.flags import FLAGS
from annotrust.analysis.audit.posterior import Audited, prepare_posterior
from annotrust.analysis.audit.remarks import needs_attention

__all__ = [
    "FLAGS",
    "Audit",
    "Audited",
    "accuracy_by_group",
    "needs_attention",
    "prepare_posterior",
    "timed_remarks",
    "unjudged",
]
