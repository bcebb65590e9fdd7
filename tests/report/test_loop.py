"""The whole loop as a user goes through it: aggregate, rule by keyboard, download, aggregate."""

import pandas as pd
import pytest

from annotrust import simulate
from tests.cli.test_decisions import run
from tests.report.reading import download, text_of
from tests.support import shared


def weather_team(folder):
    return shared("data/special/weather-team"), 100, 50


def simulated(folder):
    crowd = simulate.crowd("plain", 6, n_items=200, labels_per_item=3)
    crowd.annotations.to_csv(folder / "annotations.csv", index=False)
    crowd.gold.to_csv(folder / "gold.csv", index=False)
    return folder, 20, 10


def labels(path):
    return pd.read_csv(path, dtype=str, index_col="item")["label"]


@pytest.mark.parametrize("source", [weather_team, simulated])
def test_ruling_in_the_browser_leaves_no_more_errors_than_pasting_in(
    source, visit, tmp_path, monkeypatch
):
    data, sample, doubtful = source(tmp_path)
    truth = labels(data / "gold.csv")
    monkeypatch.chdir(tmp_path)
    run(f"aggregate '{data}/annotations.csv' --out results")
    run(f"review results --sample {sample} --doubtful {doubtful}")
    pasted = labels("results/items.csv")

    page = visit(tmp_path / "results" / "review.html")
    buttons = page.locator("#classes button").all()
    keys = {b.locator("span").inner_text(): b.locator("kbd").inner_text() for b in buttons}
    for _ in range(sample + doubtful):
        item = page.evaluate("document.querySelector('.about b').textContent")
        page.keyboard.press(keys[truth[item]])
        pasted[item] = truth[item]
    download(page).save_as("rulings.csv")
    shown = run(f"aggregate '{data}/annotations.csv' --rulings rulings.csv --out results")

    wrong = labels("results/items.csv")[truth.index] != truth
    assert wrong.sum() <= (pasted[truth.index] != truth).sum()
    assert not wrong[labels_ruled()].any()
    assert len(labels_ruled()) == sample + doubtful
    assert f"random sample of {sample}" in text_of((tmp_path / "results/report.html").read_text())
    assert "rests on the model" not in shown


def labels_ruled():
    return pd.read_csv("rulings.csv", dtype=str).dropna(subset="ruling")["item"]


def test_two_rounds_by_two_reviewers_keep_every_ruling(visit, tmp_path, monkeypatch):
    truth, ruled = labels(simulated(tmp_path)[0] / "gold.csv"), set()
    monkeypatch.chdir(tmp_path)
    run("aggregate annotations.csv --method majority --out results")

    for number in (1, 2):
        run("review results --sample 4 --doubtful 4 --reviewers ann,bob")
        for name in ("ann", "bob"):
            # Sent by mail, and saved under a name of the reviewer's own.
            page = visit((tmp_path / f"results/review-{number}-{name}.html").read_text())
            while page.locator("#item").is_visible():
                ruled.add(item := page.locator(".about b").inner_text())
                page.locator(
                    "#classes button", has=page.get_by_text(truth[item], exact=True)
                ).click()
            (saved := download(page)).save_as(tmp_path / "downloads" / saved.suggested_filename)
        files = sorted(path.name for path in (tmp_path / "downloads").iterdir())
        run("rule results " + " ".join(f"downloads/{name}" for name in files))

    assert files == [f"rulings-{number}-{name}.csv" for number in (1, 2) for name in ("ann", "bob")]
    ledger = pd.read_csv("results/ledger.csv", dtype=str).dropna(subset="ruling")
    assert set(ledger["item"]) == ruled and len(ledger) == len(ruled) + 2
    assert labels("results/items.csv")[sorted(ruled)].equals(truth[sorted(ruled)])
