"""What `auto` learned, to and from the named arrays of a saved model."""

import numpy as np

from annotrust.core.fit import Parameters
from annotrust.methods.auto.confidence import Calibration, Dependence
from annotrust.methods.auto.content import ContentModel
from annotrust.methods.auto.copies import Copies
from annotrust.methods.auto.crowd import Crowd, Earlier
from annotrust.methods.auto.panel import Panel
from annotrust.methods.auto.tallies import Pool, Tallies


def parameters(crowd: Crowd, calibration: Calibration, content: ContentModel | None) -> Parameters:
    panel = crowd.panel
    more = content.as_parameters() if content else Parameters()
    shared = {
        "classes": panel.tallies.classes,
        "hedge": np.array(panel.hedge),
        "dependence": np.array(crowd.dependence, dtype=float),
        "calibration": np.array(calibration, dtype=float),
        **{f"pool.{name}": array for name, array in panel.pool._asdict().items()},
    }
    per_annotator = {
        "right": panel.tallies.right,
        "wrong": panel.tallies.wrong,
        "presumed_precision": crowd.presumed_precision,
        "copy_group": crowd.copies.group,
        "copy_likeness": crowd.copies.likeness,
    }
    (per_annotator if panel.own_tables else shared)["confusions"] = panel.tallies.confusions
    return Parameters(
        shared={**shared, **more.shared}, per_annotator={**per_annotator, **more.per_annotator}
    )


def tallies(saved: Parameters) -> Tallies:
    return Tallies(*(saved[name] for name in Tallies._fields))


def earlier(saved: Parameters) -> Earlier:
    is_rule = saved["presumed_precision"] > 0
    return Earlier(tallies(saved), Dependence(*saved["dependence"]), copies(saved), is_rule)


def panel(saved: Parameters) -> Panel:
    pool = Pool(*(saved[f"pool.{name}"] for name in Pool._fields))
    own_tables = "confusions" in saved.per_annotator
    presumed, hedge = saved["presumed_precision"], float(saved["hedge"])
    return Panel.of(tallies(saved), pool, own_tables, presumed, hedge)


def copies(saved: Parameters) -> Copies:
    return Copies(saved["copy_group"], saved["copy_likeness"])


def calibration(saved: Parameters) -> Calibration:
    return Calibration(*saved["calibration"])
