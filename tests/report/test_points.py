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

    for vote in result.explain(item).query("source == 'vote'").to_dict("records"):
        lead = 10 * (vote[f"for_{winner.label}"] - vote[f"for_{loser.label}"]) / np.log(2)
        assert abs(shown.get(f"{vote['annotator']} said “{vote['label']}”", 0) - lead) < 1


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
            totals = [int(n) for n in re.findall(r"<th>(\d+)</th>", entry)]
            lines = [re.findall(r"<td>(\d+)</td>", side) for side in entry.split("<table")[1:]]

            assert totals == [sum(map(int, points)) for points in lines]
            assert totals[0] >= totals[1]
            assert names[0] == item["label"]
            assert section == "review" or names[1] == item["majority_label"]
