"""Results of every kind with gold and rulings, as each release stored them.

To keep those of a new release, run: python -m tests.kinds.stored VERSION
A fixture is never written again: it stands for the files that users already have.
"""

import json
import sys

import annotrust
from annotrust.registry import KINDS
from tests.api.stored_cases import GOLD, KEPT
from tests.kinds.cases import case_of, run

COUNTS = ("n_gold", "n_rulings", "n_sampled")


def reviewed(answer):
    """A fit with gold and a sheet, on which the last ruling overturns the suggestion."""
    gold = case_of(answer).options.get("gold", {f"i{i}": "xyz"[i % 3] for i in range(len(GOLD))})
    sheet = annotrust.review(run(answer, gold=gold), doubtful=4, sample=20)
    ruling = list(sheet["suggestion"])
    ruling[-1] = next(other for other in sorted(ruling) if other != ruling[-1])
    return run(answer, gold=gold, rulings=sheet.assign(ruling=ruling))


def contents(result):
    """The final answers, their probabilities, and what a sheet of everything shows as known."""
    sheet = annotrust.review(result, doubtful=0, sample=1000).set_index("item").sort_index()
    tables = {"items": result.items, "sheet": sheet[["ruling", "suggestion"]].astype(str)}
    for name in ("probabilities", "pairs", "spans"):
        try:
            tables[name] = getattr(result, name)
        except (AttributeError, annotrust.AnnotrustError):
            continue
    found = {name: json.loads(table.to_json(orient="split")) for name, table in tables.items()}
    return found | {"counts": {name: result.summary[name] for name in COUNTS}}


if __name__ == "__main__":
    for answer in KINDS:
        if not (folder := KEPT / "reviewed" / f"{sys.argv[1]}-{answer}").exists():
            for file in reviewed(answer).write(folder):
                if file.suffix != ".annotrust":
                    file.unlink()
            for file in [*folder.glob(".*"), folder / "ledger.csv"]:
                file.unlink()
            recorded = json.dumps(contents(annotrust.load_result(folder)))
            (folder / "contents.json").write_text(recorded + "\n", encoding="utf-8")
