import shutil

import pytest

import annotrust
from annotrust import report, simulate

# The browser's own look-ups fail too, so the tests reach no network whatever a page asks for.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-quic"]
CHROMIUM = ["chromium-headless-shell", "chromium", "chromium-browser"]
"""The first opens a page in under half the time."""


@pytest.fixture(scope="session")
def crowd():
    """Eight topic experts, a biased annotator and a guesser, with ten others of falling skill."""
    topics = ("cameras", "films", "hotels", "restaurants")
    panel = [
        *(simulate.Annotator.topic_expert(topic) for topic in topics for _ in range(2)),
        *(simulate.Annotator.graded(0.9 - 0.03 * n) for n in range(10)),
        simulate.Annotator.biased("positive", bias=0.6),
        simulate.Annotator.random(),
    ]
    return simulate.crowd("text", panel, n_items=1000, labels_per_item=4)


@pytest.fixture(scope="session")
def result(crowd):
    gold = crowd.gold[::5]
    return annotrust.aggregate(crowd.annotations, items=crowd.items, gold=gold, method="ibcc")


@pytest.fixture(scope="module")
def html(result):
    return report.render(result)


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, CHROMIUM)), None)
    if path is None:
        pytest.skip("needs chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a file, or some HTML from one. The page's `requests` and `errors` are kept on it."""

    def open_page(html, **options):
        path = html
        if isinstance(html, str):
            path = tmp_path / "report.html"
            path.write_text(html, encoding="utf-8")
        page = browser.new_page(**options)
        page.requests, page.errors = [], []
        page.on("request", lambda request: page.requests.append(request.url))
        page.on("console", lambda message: page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(error.message))
        # Time stands still unless a test moves it, so that no test depends on the machine's speed.
        page.clock.set_fixed_time(0)
        page.goto(path.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()


@pytest.fixture
def review_of(visit, tmp_path_factory):
    """Open the review page on some answers. It has the `sheet` and the `result` on it."""

    def open_review(annotations, sample=0, doubtful=0, browser={}, **options):  # noqa: B006
        result, folder = annotrust.aggregate(annotations, **options), tmp_path_factory.mktemp("out")
        sheet = annotrust.review(result, sample=sample, doubtful=doubtful, out=folder)
        page = visit(folder / "review.html", **browser)
        page.sheet, page.result, page.folder = sheet, result, folder
        return page

    return open_review
