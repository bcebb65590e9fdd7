import gc
import os
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from tests.support import ROOT

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")

# Commands that tests start run this checkout's code.
os.environ["PYTHONPATH"] = str(ROOT / "src")
# Test processes already fill the cores; more threads in each would only wait for one another.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Thousands of small jobs would each hand their memory back, and fetch it again.
os.environ.setdefault("MALLOC_TOP_PAD_", str(2**26))
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**25))
os.environ.setdefault("DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED", "False")
# PyTorch and the peers hold millions of objects, which every search for garbage would visit.
gc.set_threshold(100_000)


def pytest_make_parametrize_id(val, argname):
    """Keep files' bytes out of ids: archives hold the time, and workers must agree on every id."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(autouse=True)
def _forget_registered_methods():
    with patch.dict("annotrust.methods.REGISTRY"):
        yield


SHARING_FITS = ("situations", "designs", "decisions", "judges", "prompts")
"""The modules that fit the same answers with one set of rulings after another."""
WITH_PAGES = ("any_order", "commands", "ledger")
"""The tests of projects that write the report as well."""


@pytest.fixture(autouse=True, scope="module")
def _spare_what_only_some_tests_check(request):
    """Thousands of small jobs run here. Each of these has tests that run it as users do."""
    area, name = request.path.parent.name, request.path.stem.removeprefix("test_")
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr("annotrust.methods.spans.tagger.MAX_UNCOMPILED", 0)
        if area != "analysis":
            patched.setattr("annotrust.analysis.agreement.RESAMPLES", 100)
        if area not in ("engine", "io") or name in ("every_kind", "round_trips"):
            patched.setenv("ANNOTRUST_THREADS", "1")
            patched.setattr(os, "fsync", lambda _: None)
        if area != "cli":
            patched.setattr("annotrust.pipeline.reading.release_unused", lambda: None)
        if area in ("project", "report") or name in SHARING_FITS:
            from tests.sharing import attempt_once

            patched.setattr("annotrust.pipeline.jobs.Job.attempt", attempt_once)
        if area == "project" and name not in WITH_PAGES:
            patched.setattr("annotrust.pipeline.writing._render", lambda *_, **__: "")
        yield


EXPECTED_SKIPS = ("needs third-party data", "needs a pretrained model", "needs chromium")
"""What installing the `dev` extra cannot supply."""


def pytest_addoption(parser):
    parser.addoption("--strict-skips", action="store_true", help="Fail on any unexpected skip.")


def refuse_unexpected_skip(report, config):
    if report.skipped and config.getoption("strict_skips") and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2].removeprefix("Skipped: ")
        if not reason.startswith(EXPECTED_SKIPS):
            report.outcome, report.longrepr = "failed", f"Unexpected skip: {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    return refuse_unexpected_skip((yield), item.config)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return refuse_unexpected_skip((yield), collector.config)
