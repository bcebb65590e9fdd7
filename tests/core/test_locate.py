import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st

from annotrust.core import ids

names = st.sampled_from([*"abc", "7", 7, 8])


@given(st.lists(names), st.lists(names, unique_by=str), st.booleans())
@example(["a", "b"] * 1100, ["a", "b"], False)
@example([7, "a"], ["a", "7"], False)
@example(["c", "zz"], ["a", "b", "c"], True)
def test_an_id_is_found_where_it_is_spelled_alike(wanted, among, has_many):
    among = [*among, *(f"x{k}" for k in range(300 * has_many))]
    places = {str(name): k for k, name in enumerate(among)}

    found = ids.locate(wanted, pd.Index(among))

    assert found.tolist() == [places.get(str(name), -1) for name in wanted]


@given(st.sampled_from(["t", "é_"]), st.sets(st.text("019", max_size=20)), st.booleans())
def test_ids_go_by_their_stem_and_then_by_their_number(stem, tails, has_other):
    names = [stem + tail for tail in sorted(tails)] + ["u1"] * has_other

    order = ids.natural_order(pd.Index(names, dtype=object))

    assert [names[k] for k in order] == sorted(names, key=lambda x: (x[0], len(x), x))
