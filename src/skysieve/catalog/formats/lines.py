"""A text file's lines, in blocks of bounded size."""

from collections.abc import Iterator

import numpy as np

from skysieve.catalog.formats.base import open_bytes
from skysieve.errors import InputError

# Arrow parses fastest in blocks that fit the cache.
BLOCK_BYTES = 1 << 20
# Within what Python's csv module takes for one cell.
MAX_LINE_BYTES = 130_000


def decoded(text: bytes) -> str:
    """Return UTF-8 text, with any other byte spelled out, so that different cells stay so."""
    return text.decode("utf-8", "backslashreplace").removeprefix("\ufeff")


def count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def line_blocks(
    path: str, skipped_lines: int = 0, needs_line_end: bool = False
) -> Iterator[tuple[int, bytes]]:
    """Yield blocks of whole lines, each with the number of its first line, counted from 1."""
    number, rest = 1, b""
    with open_bytes(path) as stream:
        while block := rest + (fresh := stream.read(BLOCK_BYTES)):
            if b"\n" not in block:
                # Old Macs end lines with CR alone. The last byte may be half of a CRLF.
                block = block[:-1].replace(b"\r", b"\n") + block[-1:]
            if not fresh:
                if needs_line_end and block.strip() and not block.endswith(b"\r"):
                    raise cut_short(path)
                block += b"\n"
            end = _end_of_lines(path, block, number)
            block, rest = block[:end], block[end:]
            first, number = number, number + count_lines(block)
            if number > skipped_lines + 1:
                above = max(skipped_lines + 1 - first, 0)
                if block := block.split(b"\n", above)[-1]:
                    yield first + above, block


def cut_short(path: str) -> InputError:
    return InputError(
        f"{path} seems to be cut short: it ends in the middle of a line. Copy or download it "
        "again. If it is whole, end its last line."
    )


def _end_of_lines(path: str, block: bytes, number: int) -> int:
    end = 0
    while found := block.rfind(b"\n", end, end + MAX_LINE_BYTES + 1) + 1:
        end = found
    if len(block) - end > MAX_LINE_BYTES:
        raise InputError(
            f"{path}: line {number + count_lines(block[:end]):,} is longer than the limit of "
            f"{MAX_LINE_BYTES:,} bytes. A text catalogue needs a line for each row."
        )
    return end
