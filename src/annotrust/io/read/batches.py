"""Putting a new batch of answers with the earlier ones, and counting none twice."""

import shlex
from collections import Counter
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from annotrust.core.arrays import Array, Bools, is_in
from annotrust.core.checksums import checksums
from annotrust.core.content import Content
from annotrust.core.encoding import Repeats, fate_of_repeats
from annotrust.core.errors import InputError, plural, preview
from annotrust.core.ids import as_text, locate
from annotrust.core.responses import R, Responses
from annotrust.io.read.copies import copied_rows, digest, may_repeat, versions
from annotrust.io.read.formats.recognition import TOOLS
from annotrust.io.read.items import extended
from annotrust.io.read.labels import locate_classes
from annotrust.io.read.per_person import are_accounts
from annotrust.io.read.plausibility import shape_warnings
from annotrust.io.read.raw import differing_fields


def joined(old: R, new: R, name: str, repeats: Repeats, *, merge: bool, anew: bool) -> R:
    """Join two batches over all their items, annotators and classes. Only `old` gives gold.

    With `anew`, even answers that were added before are taken up, to displace others.
    """
    new = new.in_units_of(old)
    if old.PICKS_CLASSES and len(old.classes) and len(new.classes):
        _refuse_other_coding(old, new, name)
    fields, earlier_items = (old.item_fields, new.item_fields), old.items
    is_one_account = repeats == "distinct" and _has_one_account(old, new)
    old, new = _over_both(old, new, merge)
    is_new_item = locate(old.items, earlier_items) < 0
    content, warnings = _content(old, new, is_new_item, name)
    old, new = replace(old, content=content), replace(new, content=content)
    before, now = checksums(old), checksums(new)
    differing = differing_fields(fields) if len(new) else []
    if differing and repeats == "distinct" and is_in(now.key, before.key).mean() > 0.5:
        raise InputError(
            f"{name} has the project's ids and annotators with another {preview(differing)}. If "
            "that is a part of the item's name, aggregate the files together. If not, add "
            "--ignore-column, or choose the answers that count with --repeats."
        )
    digests, own_digest = {*old.batches.digests, digest(old, before)}, digest(new, now)
    if not len(new) or own_digest in digests:
        is_counted = np.ones(len(new), dtype=bool)
    else:
        is_counted = copied_rows(old, new, (before, now), name, repeats)
    is_outdated, all_versions = versions(old, new, (before, now), repeats)
    if is_outdated.any() and not anew and (is_counted.any() or not may_repeat(new, repeats)):
        is_counted |= is_outdated
        warnings.append(
            f"{name} has {plural(int(np.sum(is_outdated & new.opens_reading)), 'answer')} that the "
            "project has in another version, which stays. To replace that, add the file again "
            "with --repeats last."
        )
    if is_one_account and (is_in(now.key, before.key) & ~is_counted).any():
        user, person = new.annotators[new.annotator[0]], PurePath([*new.paths, name][0]).stem
        raise InputError(
            f"{name} has other answers by user {user} to the project's items. If it is another "
            f"person's work, add --annotator-like {shlex.quote(person)}. For corrections, add "
            "--repeats last."
        )
    is_left_out = is_counted & (not anew)
    if count := int(np.sum(is_left_out & new.opens_reading)):
        warnings.append(
            f"Left out {plural(count, 'answer')} of {name} that the project had already."
        )
    if new.source.n_rows is not None and not is_counted[~is_new_item[new.item]].all():
        raise InputError(
            f"{name} has no ids, and its row numbers are those of other items in the project. "
            "Give it a column item, or add one file that has the old rows and then the new ones."
        )

    keys = before.key, now.key
    answers = _stacked(*_with_repeats_settled(old, new, keys, is_left_out, repeats, warnings))
    batch = [part.source.batch for part in (old, new) if part.source.batch is not None]
    prefixes = [own for part in (old, new) for own in part.source.id_prefixes or ()]
    merged = new.item_fields.combine_first(old.item_fields).reindex(old.items)
    data = replace(
        answers,
        item_fields=pd.DataFrame(),
        roster=old.roster.updated(new.roster),
        batches=replace(
            old.batches,
            digests=tuple(sorted({*digests, own_digest})),
            versions=all_versions,
            warnings=tuple(warnings),
        ),
        skipped=dict(Counter(old.skipped) + Counter({} if is_counted.any() else new.skipped)),
        source=replace(
            old.source,
            batch=pd.concat(batch).fillna("").drop_duplicates() if batch else None,
            id_prefixes=[*dict.fromkeys(prefixes)] or None,
        ),
        warnings=tuple(dict.fromkeys([*new.warnings, *shape_warnings(answers), *warnings])),
        paths=new.paths,
    )
    return data.with_item_fields(merged[list({**old.item_fields, **new.item_fields})])


def side_by_side(old: R, new: R, *, merge: bool) -> R:
    """Only the answers of two batches, all of which are kept."""
    old, new = (replace(own, content=Content(), item_fields=pd.DataFrame()) for own in (old, new))
    return _stacked(*_over_both(old, new, merge))


def with_gold_from(data: R, other: R, *, merge: bool) -> R:
    """Take the gold of `other` for the units that have none."""
    if not other.has_gold.any():
        return data
    if data.PICKS_CLASSES:
        data = data.with_classes(_all_classes(data, other, merge))
        other = other.with_classes(
            data.classes, locate_classes(other.classes, data.classes, merge=merge)
        )
    ids = other.unit_ids(other.has_gold)
    data = data.with_units(ids)
    unit, gold = data.locate_units(ids), data.unit_gold.copy()
    takes = np.append(~data.has_gold, False)[unit]
    gold[unit[takes]] = other.unit_gold[other.has_gold][takes]
    return data.with_gold_like(gold, other) if takes.any() else data


def differing_texts(one: Responses, other: Responses) -> tuple[pd.Index, int]:
    """The items that have another text in each, and how many have a text in both."""
    differs, has_both = np.zeros((2, one.n_items), dtype=bool)
    for kind in ("text", "text_pair"):
        own, theirs = getattr(one.content, kind), getattr(other.content, kind)
        if own is not None and theirs is not None:
            theirs = np.append(theirs, "")[locate(one.items, other.items)]
            has_both |= (is_given := (own != "") & (theirs != ""))
            differs |= is_given & (own != theirs)
    return one.items[differs], int(has_both.sum())


def _refuse_other_coding(old: Responses, new: Responses, name: str) -> None:
    """A tool may give the classes' numbers in one export and their names in another."""
    own, theirs = (
        pd.to_numeric(pd.Series(as_text(x.classes)), "coerce").notna() for x in (old, new)
    )
    are_codes = theirs.all() and not own.any()
    are_names = len(theirs) > 1 and own.all() and not theirs.any()
    if are_codes or are_names:
        raise InputError(
            f"{name} has the classes {preview(new.classes, 3)}, and the project "
            f"{preview(old.classes, 3)}. Say which is which, with --map NEW=OLD for each."
        )


def _union(known: pd.Index, others: pd.Index) -> pd.Index:
    new = others[locate(others, known) < 0]
    return extended(known, new) if len(new) else known


def _all_classes(one: Responses, other: Responses, merge: bool) -> pd.Index:
    is_new = locate_classes(other.classes, one.classes, merge=merge) < 0
    return _union(one.classes, other.classes[is_new])


def _has_one_account(old: Responses, new: Responses) -> bool:
    """Whether an export's only user may be anyone, as the project's only numbered one may."""
    formats, user = [new.source.format], as_text(new.annotators)
    if len(user) != 1 or new.source.format not in TOOLS or not are_accounts(user, formats):
        return False
    before, now = (pd.Series(own.metadata.get("time", ())).dropna().unique() for own in (old, new))
    if pd.Index(now).isin(before).sum() > max(1, min(len(before), len(now)) / 2):
        return False  # It is a later export of the same project.
    return [name for name in as_text(old.annotators) if are_accounts([name], formats)] == [*user]


def _over_both(old: R, new: R, merge: bool) -> tuple[R, R]:
    ids = _union(old.items, new.items), _union(old.annotators, new.annotators)
    classes = _all_classes(old, new, merge)
    return _over(old, *ids, classes, merge), _over(new, *ids, classes, merge)


def _over(data: R, items: pd.Index, annotators: pd.Index, classes: pd.Index, merge: bool) -> R:
    annotator = locate(data.annotators, annotators).astype(np.int32)[data.annotator]
    data = replace(data, annotators=annotators, annotator=annotator).with_items(items)
    if (not data.PICKS_CLASSES and len(data)) or classes.identical(data.classes):
        return data
    return data.with_classes(classes, locate_classes(data.classes, classes, merge=merge))


def _with_repeats_settled(
    old: R, new: R, keys: tuple[Array, Array], is_copy: Bools, repeats: Repeats, warnings: list[str]
) -> tuple[R, R]:
    """Apply `repeats` where an annotator has answered a unit again, and leave out the copies."""
    old_key, new_key = keys
    is_again = is_in(new_key, old_key)
    is_heard = ~(new.is_presumed & is_again)
    is_taken = is_heard & ~is_copy
    is_redone, n_before = is_in(old_key, new_key[is_taken]), len(old)
    if repeats == "last":
        old = old.take(~is_redone)
    elif repeats == "distinct" and is_redone.any():
        old = old.corrected_by(new.take(is_heard), is_redone)
    count = int(np.sum(is_again & is_heard & ~is_copy & new.opens_reading))
    if count and (repeats in ("first", "last") or not (new.repeats_count or new.source.unnamed)):
        warnings.append(
            f"For {plural(count, 'new answer')}, the annotator had answered that {new.UNIT} "
            f"before; {fate_of_repeats(repeats, len(old) < n_before)}"
        )
    return old, new.take(is_taken & ~(is_again & (repeats == "first")))


def _stacked(old: R, new: R) -> R:
    """Stack the answers, sorted as reading sorts them: by item, annotator and answer."""
    arrays = {
        name: np.concatenate([getattr(old, name), getattr(new, name)])
        for name in ("item", "annotator", *old.PER_ANSWER)
    }
    parts = (pd.DataFrame(dict(part.metadata), range(len(part))) for part in (old, new))
    metadata = {name: _filled(column) for name, column in pd.concat(parts).items()}
    # Both parts are in order already, which makes this quick, and leaves few ties to settle.
    cell = arrays["item"].astype(np.int64) * old.n_annotators + arrays["annotator"]
    order = np.argsort(cell, kind="stable")
    is_tied = np.diff(cell[order], prepend=-1, append=-1) == 0
    rows = order[is_tied := is_tied[1:] | is_tied[:-1]]
    keys = [key for array in arrays.values() for key in np.column_stack([array[rows]]).T]
    order[is_tied] = rows[np.lexsort(keys[::-1])]
    changes: dict[str, Any] = {**arrays, "metadata": metadata}
    return replace(old, **changes).take(order)


def _filled(column: pd.Series) -> Array:
    return np.asarray(column.to_numpy(object, na_value="") if column.dtype.kind == "O" else column)


def _content(old: R, new: R, is_new_item: Bools, name: str) -> tuple[Content, list[str]]:
    """Each item's newer content, or else its older one."""
    (differing, n_shared), warnings = differing_texts(new, old), []
    if len(differing) > (0 if new.EXACT_TEXT else n_shared / 2):
        raise InputError(
            f"{name} has other texts than the project for the same ids, such as "
            f"{preview(differing, 3)}. Give new items ids of their own. If a tool numbers them "
            "afresh, name a field that identifies them with item= (--item-column)."
        )
    if len(differing):
        warnings.append(
            f"Took the newer text of {plural(len(differing), 'item')}: {preview(differing, 3)}."
        )
    names = tuple(dict.fromkeys([*old.content.number_names, *new.content.number_names]))
    earlier, later = (_parts(part.content, names) for part in (old, new))
    parts: dict[str, Any] = earlier | later
    for kind in earlier.keys() & later.keys():
        if earlier[kind].shape != later[kind].shape:
            raise InputError(f"The {kind} of {name} have another length than the project's.")
        parts[kind] = np.where(_is_blank(later[kind]), earlier[kind], later[kind])
    if is_new_item.any() and (lacking := [kind for kind in earlier if kind not in later]):
        warnings.append(
            f"The earlier items have {preview(lacking)}, but the {is_new_item.sum():,} new ones of "
            f"{name} have none. Add them with items= (--items)."
        )
    return Content(**parts, number_names=names), warnings


def _parts(content: Content, names: tuple[str, ...]) -> dict[str, Array]:
    parts = content.held()
    if "numbers" in parts:
        table = pd.DataFrame(parts["numbers"], columns=list(content.number_names))
        parts["numbers"] = table.reindex(columns=list(names)).to_numpy(float)
    return parts


def _is_blank(part: Array) -> Bools:
    return np.asarray(part == "" if part.dtype == object else np.isnan(part))
