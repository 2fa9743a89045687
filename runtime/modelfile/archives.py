"""ZIP files, whose members can unpack to far more than they declare."""

from collections.abc import Sequence
from copy import copy
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from runtime.errors import SentimentError


def check_members(archive: ZipFile, members: Sequence[ZipInfo], max_bytes: int) -> None:
    """Prove, in little memory, that the members are whole and hold no more than `max_bytes` together."""
    if (size := sum(member.file_size for member in members)) > max_bytes:
        raise SentimentError(f"it unpacks to {size >> 20:,} MB, which is too much")
    for member in map(copy, members):
        if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile unpacks the others unbounded
            raise BadZipFile(f"{member.filename} has an unusual compression")
        member.file_size += 1  # so that a longer member fails its CRC
        with archive.open(member) as stream:
            while stream.read(2**20):
                pass
