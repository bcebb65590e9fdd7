"""One export per person: every file says user 1, and numbers the same texts in its own way."""

from collections.abc import Sequence
from dataclasses import replace
from os.path import commonpath
from pathlib import Path, PurePath

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from annotrust.core.boxes import PLACE
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.source import LAYOUTS
from annotrust.io.read.formats.identity import digest
from annotrust.io.read.raw import RawAnswers

REDONE, CORRECTED = 0.2, 0.02
"""As a rule, people redo at most the first share of their answers. If their files are cumulative,
at most the second share differs."""


def with_texts_as_ids(parts: list[RawAnswers]) -> list[RawAnswers]:
    """If most texts that the files share have other ids in each, an item is named by its text."""
    listed = [p.items for p in parts if p.items is not None and "text" in p.items]
    if len(parts) < 2 or len(listed) < len(parts) or any("right" in p.answers for p in parts):
        return parts
    texts = [own.dropna(subset="text").drop_duplicates("item").set_index("item") for own in listed]
    shown = [
        own["text"].astype(str)
        + own.get("text_pair", pd.Series("", own.index)).fillna("").astype(str)
        for own in texts
    ]
    found = pd.concat([own.drop_duplicates().rename("text").reset_index() for own in shown])
    ids = found[found["text"].duplicated(keep=False)].groupby("text")["item"].nunique()
    is_prose = sum(own.nunique() for own in shown) > sum(map(len, shown)) / 2
    if not is_prose or (ids > 1).sum() <= len(ids) / 2:
        return parts
    warning = (
        f"The files give {plural(int((ids > 1).sum()), 'text')} different ids, so items are named "
        "by a hash of their text. To keep the ids, name their column (--item-column)."
    )

    def renamed(frame: pd.DataFrame, own: pd.Series) -> pd.DataFrame:
        item = frame["item"].astype(object)
        return frame.assign(item=item.map(own.map(digest)).fillna(item))

    return [
        replace(
            part,
            answers=renamed(part.answers, own),
            items=renamed(items, own),
            warnings=[*part.warnings, warning],
            source=replace(
                part.source, has_task_ids=None if part.source.format in LAYOUTS else False
            ),
        )
        for part, items, own in zip(parts, listed, shown, strict=True)
    ]


def with_files_as_annotators(parts: list[RawAnswers], owners: list[str]) -> list[RawAnswers]:
    """Files in which one account answers the same items anew are different people's work."""
    if len(parts) < 2 or len(set(owners)) < len(owners):
        return parts
    users = [part.answers["annotator"].dropna().unique() for part in parts]
    if max(map(len, users)) > 1:
        return parts
    is_export = all(part.source.format not in LAYOUTS for part in parts)
    names = {str(user) for own in users for user in own}
    is_account = names <= {"1", "admin"} or (is_export and all(map(str.isdecimal, names)))
    marks = ["item", "annotator", "label", "time", "duration"]
    own = [
        part.answers.reindex(columns=marks).astype(str).groupby(marks[:2]).first() for part in parts
    ]
    rows = pd.concat(own).reset_index()
    again = rows.duplicated(marks[:2]).sum()
    # A later export of one project has the very same answers again.
    if not is_account or not again or rows.duplicated().sum() >= 0.95 * again:
        return parts
    warning = (
        "Several files have one and the same user, so each is taken for another person's work."
    )
    return [
        replace(
            part, answers=part.answers.assign(annotator=owner), warnings=[*part.warnings, warning]
        )
        for part, owner in zip(parts, owners, strict=True)
    ]


def with_owners_by_path(parts: list[RawAnswers], paths: list[PurePath]) -> list[RawAnswers]:
    """In `may/ann.csv` the annotator is the file's name, and in `ann/may.csv` it is the folder.

    People seldom answer an item twice, which tells the two apart.
    """
    stems, folders = [path.stem for path in paths], [path.parent.name for path in paths]
    if not 1 < len({*folders}) < len(parts) or len({*stems}) < 2:
        return parts
    if not all(map(_is_named_by_path, parts, paths)):
        return parts
    answers = pd.concat([_fingerprints(part).assign(file=k) for k, part in enumerate(parts)])

    def share_again(owners: Sequence[str], *, changed: bool) -> float:
        """The share of the answers that their owner gives a second time, or gives differently."""
        rows = answers.assign(file=np.take(owners, answers["file"]))
        rows = rows.drop_duplicates() if changed else rows
        return float(rows.duplicated(["file", "unit"]).sum() / max(len(answers), 1))

    if len({*stems}) == len(parts) and share_again(folders, changed=False) > REDONE:
        return parts
    # A later file may have the earlier answers again, and then only the changed ones tell.
    for changed, most in ((False, REDONE), (True, CORRECTED)):
        (least, best), (other, _) = sorted(
            (share_again(o, changed=changed), o) for o in (stems, folders)
        )
        if is_clear := least <= most and 2 * least < other and len({*best}) < len(parts):
            parts = [
                replace(part, answers=part.answers.assign(annotator=owner))
                for part, owner in zip(parts, best, strict=True)
            ]
            break
    owners = [" ".join(part.answers["annotator"].dropna().unique()) for part in parts]
    mend = "give the files a column annotator, or aggregate one file of each and add the next ones"
    if not is_clear and share_again(owners, changed=True) > CORRECTED:
        raise InputError(
            f"The annotators could be the files' names ({preview(sorted({*stems}), 3)}) or their "
            f"folders ({preview(sorted({*folders}), 3)}). To settle it, {mend}. If the files are "
            "about different questions, aggregate each question by itself."
        )
    warning = f"Took {preview(sorted({*owners}), 4)} for the annotators. If they are not, {mend}."
    return [replace(part, warnings=[*part.warnings, warning]) for part in parts]


def _is_named_by_path(part: RawAnswers, path: PurePath) -> bool:
    has_column = any(group["role"] == "annotator" for group in part.source.columns or ())
    names = part.answers["annotator"].dropna()
    return not has_column and bool(names.isin([path.stem, path.parent.name]).all())


def _fingerprints(part: RawAnswers) -> pd.DataFrame:
    """A hash of each `unit` and of the answer to it. Each class of marks is a unit of its own."""
    unit = ["item", "right", "prompt", *["label"] * ("turn" in part.answers)]
    rows = part.answers.dropna(subset="label", ignore_index=True)
    rows = rows.filter([*unit[:3], "label", "start", "end", *PLACE]).astype(str)
    units, answers = (hash_pandas_object(own, index=False) for own in (rows.filter(unit), rows))
    return answers.groupby(units.rename("unit")).sum().reset_index(name="answer")


def owners_of(paths: list[PurePath]) -> dict[PurePath, tuple[str, str]]:
    """Per file: the first folder in which the paths differ, and the rest without its ending."""
    whole = {path: Path(path).absolute() for path in paths}
    root = Path(commonpath([path.parent for path in whole.values()]))
    rest = {path: full.with_suffix("").relative_to(root).parts for path, full in whole.items()}
    return {
        path: (parts[0], "/".join(parts[1:])) if len(parts) > 1 else (root.name, parts[0])
        for path, parts in rest.items()
    }
