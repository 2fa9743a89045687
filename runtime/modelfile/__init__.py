"""The envelope of an exported file: its checksum, and the ZIP that a TFLite file ends with."""

import hashlib
import io
import zipfile
from collections.abc import Mapping, Sequence
from copy import copy
from pathlib import Path

from runtime.errors import SentimentError
from runtime.modelfile.manifest import MEMBERS

MAX_BYTES = 512 * 2**20
_MAX_MEMBER_BYTES = 64 * 2**20
_MAX_EXPANSION = 20  # a vocabulary shrinks about 3 times, and every word has weights too
SEAL = b"edge-sentiment sha256:"
_DIGEST_BYTES = 64
BLANK_SEAL = SEAL + b"0" * _DIGEST_BYTES


def seal(content: bytes) -> bytes:
    """Fill in the `BLANK_SEAL` that `content` ends with: the hash of all the bytes before the hash."""
    body = content[:-_DIGEST_BYTES]
    return body + hashlib.sha256(body).hexdigest().encode()


def is_tflite(content: bytes) -> bool:
    return content[4:8] == b"TFL3"


def is_sealed(content: bytes) -> bool:
    return content.endswith(SEAL, 0, len(content) - _DIGEST_BYTES)


def is_checkpoint(content: bytes) -> bool:
    """An exported file may end with a ZIP, but only a Keras file starts with one."""
    return content.startswith(b"PK\x03\x04")


def check_seal(content: bytes, path: Path, kind: str, maker: str) -> None:
    if not is_sealed(content):
        raise SentimentError(
            f"{path} is cut short, or is no {kind}: copy it again, or make one with `python -m {maker}`"
        )
    if seal(content) != content:
        raise SentimentError(f"{path} is damaged (its checksum is wrong): copy or make it again")


def read(path: Path) -> bytes:
    """The bytes of an exported file, proven whole before any native code sees them."""
    if not path.is_file():
        raise SentimentError(f"there is no model file {path}: `python -m export.tflite` makes one")
    if path.stat().st_size > MAX_BYTES:
        raise SentimentError(f"{path} is over {MAX_BYTES >> 20} MB, so it is no edge-sentiment model")
    content = path.read_bytes()
    check_seal(content, path, "file that edge-sentiment exported", "export.tflite")
    if is_checkpoint(content):
        raise SentimentError(f"{path} is a checkpoint: export it with `python -m export.tflite {path}`")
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
            check_members(archive, members, min(_MAX_MEMBER_BYTES, 2**20 + _MAX_EXPANSION * len(content)))
            return {member.filename: archive.read(member).decode() for member in members}
    except Exception as error:  # zipfile's errors share no base class
        raise SentimentError(f"{source} is damaged ({error}): copy or make it again") from error


def check_members(archive: zipfile.ZipFile, members: Sequence[zipfile.ZipInfo], max_bytes: int) -> None:
    """Prove, in little memory, that the members are whole and hold no more than `max_bytes` together."""
    if (size := sum(member.file_size for member in members)) > max_bytes:
        raise SentimentError(f"it unpacks to {size >> 20:,} MB, which is too much")
    for member in map(copy, members):
        # zipfile unpacks the other kinds without a bound.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile(f"{member.filename} has an unusual compression")
        member.file_size += 1  # so that a longer member fails its CRC
        with archive.open(member) as stream:
            while stream.read(2**20):
                pass
