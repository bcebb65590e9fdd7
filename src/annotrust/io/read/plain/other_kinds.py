"""Signs that a table holds comparisons, spans or boxes, where no kind of answer was named."""

from annotrust.core.errors import AmbiguousInput, preview
from annotrust.io.read import columns, sides
from annotrust.io.read.options import Flags
from annotrust.io.read.plain.profile import ENOUGH, Profile

ABOUT = {
    "pair": "the two items of a comparison",
    "spans": "the offsets of spans",
    "boxes": "the places of boxes",
}


def check_kind(profile: Profile) -> None:
    """Stop at such columns, unless they only describe an item that another column names."""
    item = profile.likely("item")
    for answer, own in _shown(profile).items():
        if not (item and all(profile.follows(name, *item) for name in own)) or (
            answer != "pair" and profile.n_rows < ENOUGH
        ):
            raise AmbiguousInput(
                f"{preview(own)} look like {ABOUT[answer]}.",
                [{"answer": "choice"}] * bool(item),
                f"If so, pass answer={answer!r} (--answer {answer}), and if not --answer choice.",
            )


def other_kinds(profile: Profile) -> list[Flags]:
    return [{"answer": answer} for answer in _shown(profile)]


def _shown(profile: Profile) -> dict[str, list[object]]:
    if profile.options.answer is not None:
        return {}
    found, ends = {}, columns.offset_columns(profile.names)
    if profile.n_rows >= ENOUGH and (pair := sides.rival_columns(profile.table, profile.names)):
        found["pair"] = pair
    if ends and all(profile[c].is_numeric and not profile[c].is_measurement for c in ends):
        found["spans"] = ends
    place = [*columns.box_columns(profile.names).values()]
    if place and all(profile[name].is_numeric for name in place):
        found["boxes"] = place
    return found
