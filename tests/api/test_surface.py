"""Whatever a release made public is still there."""

import pytest

from annotrust.methods.confusion import Counts, Tables
from tests.api import surface


def test_nothing_that_was_released_is_gone():
    assert list(surface.breaks(surface.released(), surface.current())) == []


def test_what_a_method_of_ones_own_handles_can_be_unpacked_and_replaced():
    assert tuple(Counts(1, 2)._replace(classes=3)) == (1, 3)
    assert tuple(Tables(1, 2)._replace(penalty=3)) == (1, 2, 3)


def released(a, b=0, *, c, d=0): ...


@pytest.mark.parametrize(
    ("later", "keeps_working"),
    [
        (lambda a, b=0, *, c, d=0: 0, True),
        (lambda a=0, b=0, c=0, d=0, e=0, **more: 0, True),
        (lambda a, *, b=0, c, d=0: 0, False),
        (lambda b=0, a=0, *, c, d=0: 0, False),
        (lambda a, b, *, c, d=0: 0, False),
        (lambda a, b=0, *, c, renamed=0: 0, False),
        (lambda a, b=0, *, c, d=0, e: 0, False),
    ],
)
def test_a_call_may_take_more_and_may_not_ask_for_more(later, keeps_working):
    before, now = ({"call f": surface.arguments(function)} for function in (released, later))

    assert (not list(surface.breaks(before, now))) == keeps_working
