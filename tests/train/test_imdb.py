"""The download, against a server on loopback."""

import hashlib
import io
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from runtime import SentimentError
from runtime.labelled import read_labelled
from train.data import imdb

FILES = {
    "train/pos/0_9.txt": "A café of delights",
    "train/neg/0_1.txt": "Dull<br />and slow",
    "train/unsup/0_0.txt": "No class",
    "train/urls_pos.txt": "No review",
    "test/pos/0_8.txt": "Fine",
    "test/neg/0_2.txt": "Poor",
}


@pytest.fixture
def archive(tmp_path, monkeypatch):
    path = tmp_path / "aclImdb.tar.gz"
    with tarfile.open(path, "w:gz") as tar:
        for name, text in FILES.items():
            member = tarfile.TarInfo(f"aclImdb/{name}")
            member.size = len(text.encode())
            tar.addfile(member, io.BytesIO(text.encode()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
        monkeypatch.setattr(imdb, "URL", f"http://127.0.0.1:{server.server_port}/{path.name}")
        monkeypatch.setattr(imdb, "SHA256", hashlib.sha256(path.read_bytes()).hexdigest())
        yield path
        server.shutdown()


def test_downloads_once(archive):
    paths = imdb.fetch()
    archive.unlink()
    assert imdb.fetch() == paths
    training, test = (read_labelled([path]) for path in paths)
    assert training.texts == ["Dull<br />and slow", "A café of delights"]
    assert training.labels == test.labels == ["negative", "positive"]
    assert test.texts == ["Poor", "Fine"]


def test_a_bad_download_leaves_nothing(archive):
    archive.write_bytes(archive.read_bytes()[:-9])
    with pytest.raises(SentimentError, match="wrong checksum"):
        imdb.fetch()
    archive.unlink()
    with pytest.raises(SentimentError, match=r"cannot download .* --data"):
        imdb.fetch()
    assert not (archive.parent / "cache").exists()
