"""The default data: IMDB reviews (Maas et al. 2011), downloaded once into the user's cache."""

import hashlib
import http.client
import re
import shutil
import tarfile
import tempfile
import urllib.request
from collections import defaultdict
from pathlib import Path
from typing import IO

from tqdm import tqdm

from runtime.errors import SentimentError
from train.data.outputs import write_examples

URL = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
SHA256 = "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe"

_REVIEW = re.compile(r"aclImdb/(train|test)/(pos|neg)/[^/]+\.txt")
_LABELS = {"pos": "positive", "neg": "negative"}


def fetch() -> tuple[Path, Path]:
    """The files of the training split and of the test split."""
    import platformdirs  # of the `train` extra, which `--help` must not need

    folder = platformdirs.user_cache_path("edge-sentiment")
    paths = {split: folder / f"imdb-{split}.jsonl" for split in ("train", "test")}
    if not all(path.exists() for path in paths.values()):
        with tempfile.TemporaryFile() as archive:
            _download(archive)
            for split, reviews in _reviews(archive).items():
                write_examples(paths[split], [(text, label) for _, text, label in sorted(reviews)])
    return paths["train"], paths["test"]


def _download(archive: IO[bytes]) -> None:
    way_out = "try again, or give your own texts with --data"
    try:
        with (
            urllib.request.urlopen(URL, timeout=60) as response,
            tqdm.wrapattr(archive, "write", total=response.length, desc="Downloading IMDB") as counted,
        ):
            shutil.copyfileobj(response, counted)
    except (OSError, http.client.HTTPException) as error:
        raise SentimentError(f"cannot download {URL} ({error}): {way_out}") from error
    archive.seek(0)
    if hashlib.file_digest(archive, "sha256").hexdigest() != SHA256:  # type: ignore[call-overload]
        raise SentimentError(f"the download of {URL} has the wrong checksum: {way_out}")
    archive.seek(0)


def _reviews(archive: IO[bytes]) -> dict[str, list[tuple[str, str, str]]]:
    """Each split's (file name, text, label), read without unpacking 100,000 small files."""
    reviews = defaultdict(list)
    with tarfile.open(fileobj=archive) as tar:
        for member in tar:
            if (match := _REVIEW.fullmatch(member.name)) and (file := tar.extractfile(member)):
                reviews[match[1]].append((member.name, file.read().decode(), _LABELS[match[2]]))
    return reviews
