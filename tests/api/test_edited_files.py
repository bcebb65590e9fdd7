"""Stored files that somebody edited or mixed up get a clear error."""

import copy
import shutil

import pytest

import annotrust
from annotrust import ModelFileError
from annotrust.core.plain import plain
from tests.api.test_model_file import rewrite
from tests.support import long_table

FRAME = long_table("xxy", "yxx", "yyy", "xx.", "xyy")
REMOVED = object()


def places(value, path=()):
    for key, part in value.items() if isinstance(value, dict) else enumerate(value[:1]):
        yield (*path, key)
        if isinstance(part, dict | list):
            yield from places(part, (*path, key))


@pytest.mark.parametrize("name", ["model.annotrust", "result.annotrust"])
def test_any_edit_of_a_manifest_is_harmless_or_refused(name, tmp_path):
    frame = FRAME.assign(note="Unused, which gives a warning.")
    result = annotrust.aggregate(frame, method="dawid-skene")
    result.write(tmp_path)
    whole, found, refused = (tmp_path / name).read_bytes(), [], 0
    rewrite(tmp_path / name, lambda manifest, _: found.extend(places(manifest)))
    for *parents, key in found:
        for wrong in (REMOVED, None, [3]):

            def edit(place, _, parents=parents, key=key, wrong=wrong):
                for parent in parents:
                    place = place[parent]
                place.pop(key) if wrong is REMOVED else place.__setitem__(key, copy.copy(wrong))

            (tmp_path / name).write_bytes(whole)
            rewrite(tmp_path / name, edit)
            try:
                again = annotrust.load_result(tmp_path)
            except ModelFileError:
                refused += 1
                continue
            assert again.items.to_numpy().tolist() == result.items.to_numpy().tolist()
            assert plain(again.summary) and len(again.model.predict(again.data).items) == 5
    assert refused > len(found) / 2


@pytest.mark.parametrize("other", [FRAME[1:], FRAME.replace("a0", "ann"), FRAME.replace("x", "w")])
def test_a_model_from_another_run_is_refused(other, tmp_path):
    annotrust.aggregate(FRAME, method="majority").write(tmp_path / "one")
    annotrust.aggregate(other, method="majority").model.save(tmp_path / "model.annotrust")
    shutil.copy(tmp_path / "model.annotrust", tmp_path / "one")

    with pytest.raises(ModelFileError, match="from another run"):
        annotrust.load_result(tmp_path / "one")
