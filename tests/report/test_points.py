"""What the report shows for an item adds up to its label."""

import re
from html import unescape

import numpy as np
import pytest

import annotrust
from annotrust import report
from annotrust.kinds.choice.report.points import sides
from tests.cli.test_decisions import run
from tests.report.reading import page_for, section_of
from tests.support import long_table, shared


def test_each_vote_earns_its_likelihood_ratio(result):
    item = result.items["confidence"].idxmin()
    ((winner, loser),) = sides(result, result.data.items.get_indexer([item]))
    shown = dict(winner.lines) | {reason: -points for reason, points in loser.lines}

    others = 0
    for vote in result.explain(item).query("source == 'vote'").to_dict("records"):
        lead = 10 * (vote[f"for_{winner.label}"] - vote[f"for_{loser.label}"]) / np.log(2)
        if vote["label"] in (winner.label, loser.label):
            assert abs(shown.get(f"{vote['annotator']} said “{vote['label']}”", 0) - lead) < 1
        else:
            others += lead
    assert abs(sum(n for reason, n in shown.items() if "other classes" in reason) - others) < 1


def test_a_vote_stands_under_its_own_class_even_where_it_counts_against_it():
    truth = "ab" * 20
    votes = [own * 3 + {"a": "b", "b": "a"}[own] for own in truth]
    result = annotrust.aggregate(long_table(*votes, "aaaa"), method="dawid-skene")

    ((winner, loser),) = sides(result, result.data.items.get_indexer([f"i{len(truth)}"]))

    said = [line for line in winner.lines if "said “a”" in line.reason]
    assert len(said) == 4 and not any("said" in line.reason for line in loser.lines)
    assert said[-1].points < 0 and said[-1].reason.endswith("speaks against it")


def test_the_explain_command_gives_the_same_points(tmp_path):
    annotrust.aggregate(long_table("aab"), method="majority").write(tmp_path)

    shown = " ".join(run(f"explain '{tmp_path}' i0").split())

    assert "said “a” 10 Total 20 For 'b' (33.3%) points" in shown


def test_a_plain_vote_is_ten_points_and_many_votes_share_a_line():
    text = page_for(long_table("a" * 7 + "b" * 5 + "c"), "majority")

    assert "7 votes for “a”, 5 for “b”, 1 for “c”" in text
    assert "said “a” 10 3 more votes 30 Points 70 For “b”" in text
    assert "said “b” 10 Points 50" in text


@pytest.mark.parametrize("name", ["special/weather-team", "labels/ms"])
def test_on_real_crowds_the_page_never_favours_a_class_that_lost(name):
    result = annotrust.aggregate(shared(f"data/{name}/annotations.csv"))
    html, labels = report.render(result), result.items.rename(index=str).astype(str)

    for section in ("review", "changes"):
        entries = section_of(html, section).split('data-item="')[1:]
        assert len(entries) > 3
        for entry in entries:
            item = labels.loc[entry.partition('"')[0]]
            names = re.findall("For “(.*?)”", unescape(entry))
            totals = [int(n) for n in re.findall(r"<th>(-?\d+)</th>", entry)]
            lines = [re.findall(r"<td>(-?\d+)</td>", side) for side in entry.split("<table")[1:]]

            assert totals == [sum(map(int, points)) for points in lines]
            assert totals[0] >= totals[1]
            for name, side in zip(names, unescape(entry).split("<table")[1:], strict=True):
                assert set(re.findall("said “(.*?)”", side)) <= {name}
            assert names[0] == item["label"]
            assert section == "review" or names[1] == item["majority_label"]
