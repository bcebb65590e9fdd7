"""What the report says about comparisons."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special

from annotrust.analysis.audit.terms import Column
from annotrust.core.errors import plural
from annotrust.kinds.pair.order import are_separate_tasks
from annotrust.kinds.pair.result import PairResult
from annotrust.report import blocks, flags
from annotrust.report.shell import Finding, Page, Section
from annotrust.report.wording import clip, count, percent, person, quoted

SCORE = Column("score", "Score", "z.2f", interval=True)


def page(result: PairResult) -> Page:
    data, best = result.data, _leaderboard(result)[: blocks.PREVIEW_ROWS]
    ties = f", and called {n:,} of them a tie" if (n := result.facts["n_ties"]) else ""
    preview = {
        "Best items": [clip(item) for item in best.index],
        "Score": [SCORE.write(score) for score in best["score"]],
        "90% interval": [f"{row.low:z.2f} to {row.high:z.2f}" for row in best.itertuples()],
    }
    return Page(
        lede=blocks.lede(
            result, f"made {plural(len(data), 'comparison')}{ties}", plural(data.n_items, "score")
        ),
        findings=(
            _leader(result),
            _groups(result),
            flags.flags_finding(result, "Nobody appears to guess or to favour a side."),
            _sides(result),
            _agreement(result),
        ),
        preview=pd.DataFrame(preview),
        sections=_sections(result),
    )


def _leader(result: PairResult) -> Finding | None:
    best = _leaderboard(result).query("group == 1")
    if len(best) < 2 or are_separate_tasks(result.data, result.fit):
        return None
    first, second = best.index[:2]
    chance, contenders = result.lead_probability(first, second), int((best["rank_low"] == 1).sum())
    who = "people put" if result.fit.is_corrected else "the crowd puts"
    claim = f"is the chance that {who} {quoted(first)}, the leader, over {quoted(second)}."
    detail = f"The interval of the rank includes first place for {plural(contenders, 'item')}."
    return Finding(
        "leaderboard", "good" if chance >= 0.95 else "plain", percent(chance, 0.95), claim, detail
    )


def _groups(result: PairResult) -> Finding | None:
    if (n := result.facts["n_groups"]) < 2:
        return None
    if are_separate_tasks(result.data, result.fit):
        detail = "Each has its own winner, and pairs.csv lists them."
        return Finding(
            "review", "plain", count(n), "separate groups of items were compared.", detail
        )
    detail = "Ranks hold within a group only. The command route plans comparisons that link them."
    return Finding("leaderboard", "warn", count(n), "groups were never compared.", detail)


def _sides(result: PairResult) -> Finding | None:
    data, audit = result.data, result.audit
    if not data.has_sides.any() or not data.sides_vary:
        return None
    usual = special.expit(audit["side_bias"].to_numpy()[data.annotator[data.has_sides]].mean())
    table, detail = _by_side_bias(result), "Half would be no side bias."
    if is_flagged := (table["flag"] == "biased").any():
        share = percent(special.expit(table["side_bias"].iloc[0]))
        detail += f" {person(table.index[0])} would give it {share}."
    claim = "of the wins between equal items would go to the one on the left."
    return Finding("sides", "warn" if is_flagged else "plain", percent(usual), claim, detail)


def _agreement(result: PairResult) -> Finding | None:
    finding = blocks.alpha_finding(result)
    detail = "It is low wherever near equals are compared, and the order can be sound all the same."
    return finding and finding._replace(tone="plain", detail=detail)


def _sections(result: PairResult) -> Iterator[Section]:
    if not are_separate_tasks(result.data, result.fit):
        yield _leaderboard_section(result)
    yield _pairs_section(result)
    lede = "A skill of 1 is typical of these annotators, and 0 is guessing."
    columns = result.columns[::2]
    if "accuracy" in result.audit:
        lede += " Accuracy is the share of their choices that the known pairs would bear out."
        columns.append(Column("accuracy", "Accuracy", ".0%", interval=True))
    yield blocks.annotators_section(result, lede, columns)
    if result.data.has_sides.any():
        yield _sides_section(result)
    note = "Only the pairs that several annotators compared count here."
    yield blocks.agreement_section(result, note)


def _leaderboard(result: PairResult) -> pd.DataFrame:
    table = result.item_table().assign(code=np.arange(result.data.n_items)).dropna(subset="rank")
    table = table.astype(dict.fromkeys(["rank", "rank_low", "rank_high"], float))
    return table.sort_values(["group", "rank"], kind="stable")


def _leaderboard_section(result: PairResult) -> Section:
    table, texts = _leaderboard(result), result.data.content.text
    total, table = len(table), table[: blocks.TABLE.entries]
    if texts is not None:
        table = table.assign(note=texts[table["code"]])
    columns = [Column("rank", "Rank", ",.0f", interval=True), SCORE]
    columns += [Column("group", "Group", "d")] * (result.facts["n_groups"] > 1)
    columns += [Column("win_rate", "Won", ".0%"), Column("n_annotations", "Answers", ",")]
    lede = "A score is the share of its comparisons that the item won."
    if np.array_equal(result.fit.score, result.fit.strength):
        lede = (
            "The average item scores 0. One that leads by 1 wins 73% of a typical annotator's "
            "comparisons, and one that leads by 2 wins 88%."
        )
    if result.fit.is_corrected:
        lede += (
            " The sample of people's verdicts has corrected these scores for what all annotators "
            "get wrong. “Won” is the annotators' own count."
        )
    block = blocks.estimates(table, "item", columns, which="the best", total=total, plotted=SCORE)
    return blocks.listed_section("leaderboard", "Leaderboard", "Which items are best?", lede, block)


def _pairs_section(result: PairResult) -> Section:
    lede = (
        "The left item is named first. Confidence is the chance that the item ahead is the better "
        "one, by all comparisons and allowing for errors that a crowd shares."
    )
    return blocks.least_sure_section(result, result.pair_table(), [blocks.CONFIDENCE], lede)


def _by_side_bias(result: PairResult) -> pd.DataFrame:
    """The annotators, with those first whose side bias is most surely not zero."""
    table = flags.ranked(result).dropna(subset="side_bias")
    return table.iloc[np.argsort(np.minimum(-table["side_bias_low"], table["side_bias_high"]))]


def _sides_section(result: PairResult) -> Section:
    table = _by_side_bias(result)
    lede = (
        "Side bias is in log odds toward the left, or the first shown: at +0.4, someone takes the "
        "left of two equal items three times in five."
    )
    if not result.data.sides_vary:
        lede += (
            " Items seldom changed sides here, so a bias that everyone shares cannot be told from "
            "better items on one side. Each figure is relative to the average annotator."
        )
    columns = [Column("n_annotations", "Answers", ","), result.auditor.columns[1]]
    block = blocks.estimates(table, "annotator", columns, which="the most clearly biased", guide=0)
    return blocks.listed_section("sides", "Side bias", "Who favours a side?", lede, block)
