"""The envelope of an exported file: its checksum, and the ZIP that a TFLite file ends with."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from runtime.errors import SentimentError
from runtime.manifest import MEMBERS

MAX_BYTES = 512 * 2**20
SEAL = b"edge-sentiment sha256:"
_DIGEST_BYTES = 64
BLANK_SEAL = SEAL + b"0" * _DIGEST_BYTES


def seal(content: bytes) -> bytes:
    """Fill in the `BLANK_SEAL` that `content` ends with: the hash of all the bytes before the hash."""
    body = content[:-_DIGEST_BYTES]
    return body + hashlib.sha256(body).hexdigest().encode()


def is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def read(path: Path) -> bytes:
    """The bytes of an exported file, proven whole before any native code sees them."""
    if not path.is_file():
        raise SentimentError(f"there is no model file {path}: `python -m export.tflite` makes one")
    if path.stat().st_size > MAX_BYTES:
        raise SentimentError(f"{path} is over {MAX_BYTES >> 20} MB, so it is no edge-sentiment model")
    content = path.read_bytes()
    if not content[:-_DIGEST_BYTES].endswith(SEAL):
        raise SentimentError(
            f"{path} is cut short, or is no file that edge-sentiment exported: "
            "copy it again, or make one with `python -m export.tflite`"
        )
    if seal(content) != content:
        raise SentimentError(f"{path} is damaged (its checksum is wrong): copy or export it again")
    return content


def with_members(content: bytes, members: Mapping[str, str], *, compress: bool = True) -> bytes:
    """Add members to the ZIP at the end of `content`, or append a new one, and seal the whole."""
    buffer = io.BytesIO(content)
    method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    with zipfile.ZipFile(buffer, "a") as archive:
        for name, text in members.items():
            archive.writestr(zipfile.ZipInfo(name), text, method, compresslevel=9)  # undated: reproducible
        archive.comment = BLANK_SEAL
    return seal(buffer.getvalue())


def zip_members(content: bytes, source: Path) -> dict[str, str]:
    """The manifest's members, as far as the ZIP in `content` has them."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = [member for member in archive.infolist() if member.filename in MEMBERS]
            if sum(member.file_size for member in members) > MAX_BYTES // 8:
                raise SentimentError("its vocabulary is too large")
            return {member.filename: archive.read(member).decode() for member in members}
    except (zipfile.BadZipFile, zlib.error, ValueError, RuntimeError, EOFError) as error:
        raise SentimentError(f"{source} is damaged ({error}): copy or make it again") from error
