"""Downloads, from a loopback mirror with small files in the originals' layouts."""

import copy
import csv
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import urlsplit

import pytest
from typer.testing import CliRunner

import annotrust
from annotrust import datasets
from annotrust.cli.app import app
from tests.io.support import gold_of, votes
from tests.support import shared

ORIGINALS = {
    "face": [b"item,worker,label\n0,0,1\n0,1,2\n1,0,2\n", b"item,truth\n0,1\n"],
    "weather": [
        b"_unit_id_,channel,trust,worker_id,country,region,city,emotion,tweet_id,tweet_body\n"
        b"1,c,1,7,ZZZ,1,Exampleton,I can't tell,81,@ann rain &amp; sun\n"
        b"1,c,1,8,ZZZ,1,Exampleton,Tweet not related to weather,81,@ann rain &amp; sun\n",
        b"5,81,1,3\n6,81,2,3\n5,99,0,0\n",
    ],
    "trec-questions": [b"LOC:city Where is Z\xfcrich ?\nNUM:date When is 5:30 ?\n"],
}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server whose `files` are pinned in place of the real ones."""
    catalogue, files = copy.deepcopy(datasets._catalogue()), {}
    for name, contents in ORIGINALS.items():
        for pin, content in zip(catalogue[name]["files"], contents, strict=True):
            pin["sha256"] = hashlib.sha256(content).hexdigest()
            files["/mirror" + urlsplit(pin["url"]).path] = content

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in files else 404)
            self.end_headers()
            self.wfile.write(files.get(self.path, b""))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = files
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(datasets, "_catalogue", lambda: catalogue)
        monkeypatch.setenv("ANNOTRUST_DATA_URL", f"http://127.0.0.1:{server.server_port}/mirror/")
        monkeypatch.setenv("ANNOTRUST_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def read(found):
    return annotrust.read(found.annotations, items=found.items, gold=found.gold)


def test_each_layout_becomes_ours(mirror, capfd):
    face, weather, questions = (read(datasets.get(name)) for name in ORIGINALS)
    assert votes(face) == [("0", "0", "1"), ("0", "1", "2"), ("1", "0", "2")]
    assert gold_of(face) == {"0": "1"}
    assert votes(weather) == [("81", "7", "cant_tell"), ("81", "8", "not_weather")]
    assert (gold_of(weather), list(weather.content.text)) == (
        {"81": "not_weather"},
        ["@user rain & sun"],
    )
    assert list(questions.content.text) == ["Where is Zürich ?", "When is 5:30 ?"]
    assert gold_of(questions) == {"q0001": "LOC", "q0002": "NUM"}
    assert capfd.readouterr() == ("", "")


def test_offline_the_cache_serves_and_anything_else_is_explained(mirror):
    datasets.get("face").annotations.unlink()
    mirror.shutdown()
    mirror.server_close()
    assert len(read(datasets.get("face"))) == 3
    with pytest.raises(annotrust.DownloadError, match="offline"):
        datasets.get("weather")


def test_a_changed_or_absent_file_is_refused_and_not_kept(mirror, tmp_path):
    mirror.files.update(dict.fromkeys(mirror.files, b"item,worker,label\n"))
    with pytest.raises(annotrust.DownloadError, match="SHA-256"):
        datasets.get("face")
    with pytest.raises(annotrust.DownloadError, match="404"):
        datasets.get("dog")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_the_commands_list_and_credit(mirror, tmp_path):
    assert "bluebird" in CliRunner().invoke(app, ["datasets", "list"]).output
    printed = CliRunner().invoke(app, ["datasets", "get", "face", "--out", str(tmp_path)]).output
    assert "Mozafari" in printed
    assert "Mozafari" in (tmp_path / "SOURCE.md").read_text()


def test_the_catalogue_pins_the_public_originals():
    rows = csv.DictReader(shared("data/downloads.csv").read_text().splitlines())
    pins = {
        (n, f["url"], f["sha256"]) for n, e in datasets._catalogue().items() for f in e["files"]
    }
    assert pins == {(row["dataset"], row["url"], row["sha256"]) for row in rows}
