"""`annotrust aggregate` on real exports and awkward cases, as a user would call it."""

import json
import re

import pandas as pd
import pytest

from annotrust.cli import console, main
from annotrust.core.progress import stage
from tests.io.support import LONG, save
from tests.project.paths import export, tables
from tests.support import SHARED, hub_encoder, long_table, shared

FLAGS = {
    "two_questions": ["--question", "sentiment"],
    "two_workflows": ["--question", "5001:T0"],
    "mace": ["--format", "mace"],
    "snorkel": ["--format", "snorkel"],
}
EXPORTS = [
    f"formats/{listing.parent.name}/{name}"
    for listing in sorted(SHARED.glob("formats/*/expected.json"))
    for name in json.loads(listing.read_text())
]
CASES = [f"cases/{folder.name}" for folder in sorted(SHARED.glob("cases/*"))]


@pytest.fixture
def aggregate(tmp_path, monkeypatch, capsys):
    """Run the command into `tmp_path / "out"`, and give its exit status and what it printed."""

    def run(*arguments):
        call = ["annotrust", "aggregate", "--out", tmp_path / "out", *arguments]
        monkeypatch.setattr("sys.argv", list(map(str, call)))
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def outputs(folder):
    summary = json.loads((folder / "out/summary.json").read_text(encoding="utf-8"))
    names = ("items", "annotations")
    return summary, *(
        pd.read_csv(folder / f"out/{n}.csv", dtype=str, na_filter=False) for n in names
    )


def assert_counts(summary, expected):
    for name in expected.keys() & {"items", "annotators", "annotations", "skipped"}:
        assert summary[f"n_{name}"] == expected[name], name


@pytest.mark.parametrize("name", EXPORTS or ["formats"])
def test_exports_give_their_counts_and_no_addresses(aggregate, tmp_path, name):
    path = shared(name)
    expected = json.loads(path.with_name("expected.json").read_text())[path.name]
    flags = next((flags for word, flags in FLAGS.items() if word in path.name), [])
    if "game_reviews" in name:
        flags = ["--question", expected["question"]]
    assert aggregate(path, "--method", "majority", *flags)[0] == 0
    summary, _, annotations = outputs(tmp_path)
    assert_counts(summary, expected)
    assert annotations["label"].value_counts().to_dict() == expected["label_counts"]
    private = rb"@example|Exampleton|192\.0\.2\.|b{19}"
    assert not [
        file for file in (tmp_path / "out").iterdir() if re.search(private, file.read_bytes())
    ]


@pytest.mark.parametrize("name", CASES or ["cases"])
def test_awkward_cases(aggregate, tmp_path, name):
    expected = json.loads((shared(name) / "expected.json").read_text())
    status, _, complaint = aggregate(shared(name) / "annotations.csv")
    assert status == (2 if "error_mentions" in expected else 0)
    if status:
        assert all(words in complaint for words in expected["error_mentions"])
        return
    summary, items, _ = outputs(tmp_path)
    assert_counts(summary, expected)
    assert summary["classes"] == expected["classes"]
    assert expected["labels"].items() <= items.set_index("item")["label"].to_dict().items()
    for coefficient, value in expected.get("agreement", {}).items():
        assert summary["agreement"][coefficient] == pytest.approx(value)
    for words in expected.get("warning_mentions", []):
        assert words in " ".join(summary["warnings"])


def test_the_summary_shows_users_text_as_text(aggregate, tmp_path):
    source = save(tmp_path, LONG.replace("ann,", "[red]\x1b[2J,") + "t4,bob,\n")
    status, printed, warned = aggregate(source, "--method", "dawid-skene", "--set", "max_iter=7")
    assert status == 0
    assert "6 annotations of 3 items by 2 annotators" in printed
    assert r"[red]\x1b[2J" in printed
    assert "1 empty" in warned
    summary = outputs(tmp_path)[0]
    assert summary["settings"]["max_iter"] == 7
    assert str(tmp_path) not in json.dumps(summary)
    assert aggregate(source, "--quiet") == (0, "", "")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--items", "absent.csv"], "Could not read absent.csv"),
        (["--set", "fast"], "NAME=VALUE"),
        (["--limit", "classes=1"], "classes limit"),
        (["--tables", "pdf"], "'parquet'"),
        (["--text", "a", "--no-text"], "not both"),
        (["--label-column", "mood"], "no column 'mood'"),
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(aggregate, tmp_path, flags, message):
    status, _, complaint = aggregate(save(tmp_path, LONG), *flags)
    assert (status, message in complaint) == (2, True)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("patience", "shown"), [(-1, True), (1000, False)])
def test_progress_shows_on_a_terminal_for_long_work_only(monkeypatch, capsys, patience, shown):
    monkeypatch.setattr(console, "LONG_WORK_SECONDS", patience)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with console.progress(), stage("Counting [bold]", 2) as advance:
        advance()
    assert ("Counting [bold]" in capsys.readouterr().err) == shown


def test_an_encoder_knows_words_that_no_labelled_text_has(aggregate, tmp_path, monkeypatch):
    monkeypatch.setenv("ANNOTRUST_CACHE", str(tmp_path / "cache"))
    animals = "dog cat horse cow sheep goat lion tiger wolf fox bear rabbit"
    cities = "paris london berlin madrid rome vienna tokyo oslo cairo lisbon dublin moscow"
    texts = [word for pair in zip(animals.split(), cities.split(), strict=True) for word in pair]
    long_table(*["aaa", "ccc"] * 10).to_csv(tmp_path / "labels.csv", index=False)
    items = pd.DataFrame({"item": [f"i{i}" for i in range(24)], "text": texts})
    items.to_csv(tmp_path / "texts.csv", index=False)

    status, *_ = aggregate(
        tmp_path / "labels.csv", "--items", tmp_path / "texts.csv", "--encoder", hub_encoder()
    )

    assert status == 0
    assert outputs(tmp_path)[1]["label"].tolist()[-4:] == ["a", "c", "a", "c"]


def test_an_export_may_come_with_a_table_but_gold_only_once(aggregate, tmp_path):
    files = export(tmp_path, "ann", [1, 2], "cat"), tables(tmp_path, gpt="12") / "gpt.csv"

    assert aggregate(*files)[0] == 0
    status, _, error = aggregate(*files, "--gold", files[1], "--gold", files[1])
    assert (status, "--gold takes one file" in error) == (2, True)
