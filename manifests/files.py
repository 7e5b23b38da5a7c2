"""Writing a file so that it is either whole or absent."""

import errno
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT = re.compile(r"\.[0-9a-f]{32}\.draft")
"""The name of a file that is being written, or was when its command was killed."""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds.

    A `durable` file is on the disk first, and so is whole after a power cut too.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        if durable:
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        cause = f"{os.strerror(error.errno)}. Free some room, then run the command again"
        raise OSError(error.errno, cause, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
