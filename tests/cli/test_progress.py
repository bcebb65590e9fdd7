"""The time left, on a terminal and in a log, by a clock that the tests move."""

import sys
from threading import Event
from types import SimpleNamespace

import pytest

from annotrust.cli import console
from annotrust.cli.stages import Stages
from annotrust.core.progress import reporting_to, stage


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    for module in ("console", "stages"):
        monkeypatch.setattr(f"annotrust.cli.{module}.monotonic", lambda: clock.now)
    return clock


@pytest.fixture
def log(clock, capsys):
    """A function that lets some seconds pass, and returns the lines that a log got meanwhile."""
    stages = Stages()

    def wait(seconds):
        for _ in range(seconds):
            clock.now += 1
            console.log_long_stages(stages)
        return capsys.readouterr().err.splitlines()

    with reporting_to(stages.listen):
        yield wait


def test_at_a_steady_pace_the_time_left_is_the_time_it_then_takes(log):
    lines = []
    with stage("Counting", 10) as advance:
        for _ in range(10):
            lines += log(7)
            advance()

    assert lines == [
        "Counting, after 0:00:30: 40% done, about 0:00:40 left",
        "Counting, after 0:01:00: 80% done, about 0:00:10 left",
    ]
    assert log(100) == []


def test_a_limit_on_the_rounds_does_not_pass_for_an_estimate(log):
    with stage("Fitting", 50) as advance:
        for _ in range(7):
            log(4)
            advance()

        assert log(2) == ["Fitting, after 0:00:30: 7/50 rounds, at most 0:02:50 left"]


def test_an_overdue_step_slows_the_estimate_and_an_overdue_last_step_has_none(log):
    with stage("Writing", 4) as advance:
        for _ in range(2):
            log(1)
            advance()

        assert log(28) == ["Writing, after 0:00:30: 50% done, about 0:00:10 left"]
        advance()
        assert log(30) == ["Writing, after 0:01:00: 75% done"]


def test_short_stages_say_nothing_and_do_not_end_a_long_one_of_their_name(log):
    lines = []
    with stage("Fitting"):
        for _ in range(2):
            with stage("Fitting", 5):
                lines += log(20)

    assert lines == ["Fitting, after 0:00:30: still running"]


def test_a_log_hears_from_a_stage_without_steps_and_needs_no_rich(clock, monkeypatch):
    lines, printed = [], Event()
    monkeypatch.setattr(console, "POLL_SECONDS", 0.001)
    monkeypatch.setattr(console, "_print", lambda text, _: (lines.append(text), printed.set()))
    monkeypatch.setitem(sys.modules, "rich.console", None)

    with console.progress(), stage("Reading"):
        clock.now += 31
        assert printed.wait(10)

    assert lines == ["Reading, after 0:00:31: still running"]


@pytest.mark.parametrize("quiet", [False, True])
def test_a_terminal_shows_the_time_left_unless_quiet(clock, monkeypatch, capsys, quiet):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")

    with console.progress(quiet), stage("Counting", 5) as advance:
        for _ in range(2):
            clock.now += 20
            advance()
        with stage("Within"):
            shown = capsys.readouterr().err

    assert shown == "" if quiet else "40% done, about 0:01:00 left" in shown
