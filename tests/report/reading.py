"""Reading a page's HTML as a person would."""

import re
from html import unescape

import pandas as pd

import annotrust
from annotrust import report

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


def section_of(html, name):
    return html.split(f'<section id="{name}"')[1].split("</section>")[0].partition(">")[2]


def text_of(html, section=None):
    """What a reader sees of the page or of one section, with single spaces."""
    html = section_of(html, section) if section else html
    html = re.sub(r"<(style|script)\b.*?</\1>|<[^>]*>", " ", html, flags=re.S)
    return " ".join(unescape(html).split())


def page_for(annotations, method="ibcc", **options):
    return text_of(report.render(annotrust.aggregate(annotations, method=method, **options)))


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def download(page):
    """Download the review page's sheet."""
    with page.expect_download() as started:
        page.locator("#download").click()
    return started.value


def downloaded(page):
    return pd.read_csv(download(page).path(), dtype=str, keep_default_na=False)


def rulings(page):
    return downloaded(page)["ruling"].tolist()


def place(page):
    """The number of the row on view, from 0, or None on the last screen."""
    about = page.locator("#item .about").all_inner_texts()
    return int(about[0].split()[0]) - 1 if about else None


def press_class(page, name):
    """Press the key that the class's button shows."""
    button = page.locator("#classes button", has=page.locator(f'span:text-is("{name}")'))
    page.keyboard.press(button.locator("kbd").text_content().lower())
