"""What people call their columns."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Any

# For each role, groups of names from the most telling to the least, as `simplify` spells them.
# Two columns from one group are ambiguous; a column from an earlier group settles the matter.
_GROUPS = {
    "item": (
        "item",
        "itemid",
        "task taskid",
        "instance instanceid example exampleid sample sampleid unit unitid doc docid documentid "
        "textid sentenceid tweetid reviewid imageid questionid objectid subjectid",
        "id",
        "question image filename subject object document",
    ),
    "annotator": (
        "annotator",
        "annotatorid",
        "worker workerid rater raterid coder coderid labeler labelerid labeller labellerid "
        "judge judgeid judgemodel judgename grader gradermodel evaluator evaluatorid assessor "
        "assessorid performer observer annotatorname workername ratername",
        "user userid username reviewer reviewerid contributor participant participantid model "
        "respondent",
    ),
    "label": (
        "label",
        "annotation answer response rating judgment judgement vote choice",
        "class category",
    ),
    "gold": ("gold goldlabel truth groundtruth truelabel golden goldstandard goldset answerkey",),
    "text": ("text",),
    "text_pair": ("textpair",),
    "question": ("question criterion criteria aspect dimension",),
    "prompt": ("prompt query instruction scene",),
    "prompt id": (
        "promptid queryid instructionid questionid sceneid",
        "prompt query instruction scene",
        "question",
    ),
    "fact": ("year month week day round age volume issue page length",),
    "remark": (
        "note notes comment comments remark remarks date time timestamp createdat updatedat "
        "split batch source url agreement total",
    ),
    "verdict": ("majority consensus final adjudicated",),
    "prediction": ("prediction predicted pred suggestion suggested label class rank elo",),
    "score": ("score stars guess model llm",),
    "confidence": ("confidence certainty",),
    "reason": ("reason reasoning rationale explanation justification",),
    "duration": ("duration seconds elapsed leadtime timespent timetaken reactiontime",),
}
_NAMES = {role: set(" ".join(groups).split()) for role, groups in _GROUPS.items()}
_IDS = ("id", "ids", "idx", "name", "names")
STARTS = ("start", "startoffset", "startchar", "charstart", "begin", "spanstart", "startidx")
ENDS = ("end", "endoffset", "endchar", "charend", "stop", "spanend", "endidx")
_LEFT, _TOP = "xmin x1 xtl left x0 x bboxx", "ymin y1 ytl top y0 y bboxy"
_SIDES = "bboxwidth bboxw boxwidth w width", "bboxheight bboxh boxheight h height"
_BOXES = {
    ("x", "y", "right", "bottom"): (_LEFT, _TOP, "xmax x2 xbr right", "ymax y2 ybr bottom"),
    ("middle", "y", "width", "height"): (
        "xcenter xcentre centerx cx xc",
        "ycenter ycentre centery cy yc",
        *_SIDES,
    ),
    ("x", "y", "width", "height"): (_LEFT, _TOP, *_SIDES),
}
_RESERVED = ("item", "text", "text_pair", "table")
# The least telling names are also common as labels.
_USUAL = {"label", "text", "gold", "truth"}.union(
    *(group.split() for role in ("item", "annotator") for group in _GROUPS[role][:-1])
)


@lru_cache(maxsize=2**14, typed=True)
def simplify(name: Any) -> str:
    """A column's name without its case, spaces and punctuation: `Worker ID` is `workerid`."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


@lru_cache(maxsize=2**14, typed=True)
def words(name: Any) -> tuple[str, ...]:
    """The words and numbers in a name: `WorkerId_2` has `worker`, `id` and `2`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", str(name)))
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def listed(names: Any) -> list[Any]:
    """An option that takes one name or several, as a list."""
    return [] if names is None else list(names) if isinstance(names, list | tuple) else [names]


def candidates(columns: Iterable[Any], role: str) -> list[Any]:
    """The columns with the most telling names for a role."""
    simple = {column: simplify(column) for column in columns}
    for group in _GROUPS[role]:
        if found := [column for column, name in simple.items() if name in group.split()]:
            return found
    return []


def naming(columns: Iterable[Any], role: str) -> list[Any]:
    """`candidates`, or else for the annotator a longer name that ends like `amt_worker_id`."""
    columns = list(columns)
    if (found := candidates(columns, role)) or role != "annotator":
        return found
    return [
        column
        for column in columns
        if len(parts := words(column)) > 1
        and parts[-1] in _IDS
        and is_usual_name(parts[-2])
        and has_role(parts[-2], role)
    ]


def has_role(column: Any, *roles: str) -> bool:
    return any(simplify(column) in _NAMES[role] for role in roles)


def mentions(column: Any, *roles: str, but: Collection[str] = ()) -> bool:
    """Whether a word of the name, or two in a row, is a usual name for one of these roles."""
    parts = [word for word in words(column) if word not in but]
    terms = {*parts, *(word.removesuffix("s") for word in parts), *map("".join, pairwise(parts))}
    return any(terms & _NAMES[role] for role in roles)


def only_names(parts: Iterable[str], role: str) -> bool:
    """Whether these words name a role and add nothing, as in `rater 2` or `annotator ids`."""
    telling = [word for word in parts if len(word) > 1 and not word.isdecimal()]
    others = [word for word in telling if not mentions(word, role)]
    return len(others) < len(telling) and all(w in _IDS or mentions(w, "label") for w in others)


def is_item_field(column: Any) -> bool:
    """Whether a column may be kept with the items, which a label or a saved index may not."""
    gives_label = has_role(column, "label") or mentions(column, "gold", "verdict")
    return not (gives_label or is_unnamed(column) or str(column) in _RESERVED)


def is_usual_name(cell: Any) -> bool:
    """Whether a cell surely names a column."""
    return simplify(cell) in _USUAL


def matching(columns: Iterable[Any], name: Any) -> list[Any]:
    """The columns that a caller means by `name`: an exact match, or else the loose ones."""
    columns = [] if name is None else list(columns)
    exact = [column for column in columns if str(column) == str(name)]
    return exact or [column for column in columns if simplify(column) == simplify(name) != ""]


def offset_columns(names: Collection[Any]) -> list[Any]:
    """The columns that are named as a span's start and end are, or none."""
    found = [[c for name in usual for c in matching(names, name)][:1] for usual in (STARTS, ENDS)]
    return [own[0] for own in found] if all(found) else []


def box_columns(names: Collection[Any]) -> dict[str, Any]:
    """The columns that are named as a box's four numbers are, by role, or none."""
    for roles, spellings in _BOXES.items():
        found = [[c for name in own.split() for c in matching(names, name)] for own in spellings]
        if all(found):
            return {role: own[0] for role, own in zip(roles, found, strict=True)}
    return {}


def is_unnamed(column: Any) -> bool:
    """Whether this is a column without a name, such as a row index that pandas saved."""
    return bool(re.fullmatch(r"Unnamed: \d+|index|level_0", str(column)))


def is_id(column: Any) -> bool:
    named_as_one = re.search(r"(^|[\W_])(?i:id|idx|uid|uuid)$|[a-z](Id|ID)$", str(column))
    return bool(named_as_one) or is_unnamed(column) or has_role(column, "item", "annotator")


def is_total(cell: Any) -> bool:
    """Whether a row with this id adds up the others."""
    return simplify(cell) in ("total", "totals", "grandtotal", "sum", "count", "average", "mean")
