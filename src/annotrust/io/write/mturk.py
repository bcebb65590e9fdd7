"""The files that a requester uploads to Mechanical Turk: approvals, and a qualification.

A rejection costs a worker their pay and their standing on the platform. So rejections are only
proposed, in a list of their own, unless the caller asks for them to be filled in.
"""

from functools import partial

import pandas as pd

from annotrust.core.errors import SettingError
from annotrust.core.ids import locate
from annotrust.core.responses import Responses
from annotrust.io.write.atomic import Writer
from annotrust.io.write.tables import write_table

MARKS = ["Approve", "Reject"]
NO_MARK = ("", "false", "0")
CULPRITS = ("spammer", "adversarial")
"""The flags for which rejection is proposed. The labels do not show who copied whom."""
QUALIFICATION = "UPDATE-Accuracy"
"""MTurk takes what follows the hyphen for the qualification's name."""
FEEDBACK = "Your answers in this batch were checked, and were not accurate enough."
"""The worker reads this. The evidence is not theirs to see, since it can name other workers."""


def marked_batch(data: Responses, annotators: pd.DataFrame, *, reject: bool) -> dict[str, Writer]:
    """`annotators` is the audit's table. Marks that the requester has made stay as they are."""
    if (batch := data.source.batch) is None:
        raise SettingError(
            "The mturk export fills in MTurk's own batch file, but these annotations were not "
            "read from one. Aggregate the file that MTurk gives under Manage, Results."
        )
    batch = batch.assign(**{name: batch.get(name, "") for name in MARKS}).fillna("")
    status = batch["AssignmentStatus"].str.strip().str.lower()
    unmarked = batch[MARKS].map(lambda cell: cell.strip().lower() in NO_MARK).all(axis=1)
    is_open = unmarked & (status != "rejected")

    is_poor = annotators["flag"].isin(CULPRITS)
    if "bar" in annotators:
        is_poor |= annotators["bar"] == "below"
    poor = annotators[is_poor]
    row = locate(batch["WorkerId"].str.strip(), poor.index)
    # MTurk cannot reject what it has approved.
    proposed = is_open & (row >= 0) & (status != "approved")

    batch.loc[is_open, MARKS] = ""
    batch.loc[is_open & ~proposed, "Approve"] = "X"
    if reject:
        batch.loc[proposed, "Reject"] = FEEDBACK
    evidence = poor[["flag", "accuracy", "accuracy_low", "accuracy_high", "reason"]]
    ids = batch.loc[proposed].filter(["HITId", "AssignmentId", "WorkerId"])
    tables = {
        "mturk_batch.csv": batch,
        "mturk_proposed_rejections.csv": ids.join(evidence.iloc[row[proposed]].set_axis(ids.index)),
        "mturk_qualification.csv": _qualification(annotators),
    }
    return {name: partial(write_table, table=table) for name, table in tables.items()}


def _qualification(annotators: pd.DataFrame) -> pd.DataFrame:
    """A score from 0 to 100, for the workers who could be judged."""
    judged = annotators["accuracy"][annotators["flag"] != "too-few"].dropna()
    score = (100 * judged).round().astype(int).to_numpy()
    return pd.DataFrame({"Worker ID": judged.index, QUALIFICATION: score})
