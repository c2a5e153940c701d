"""Reading and saving users' text files."""

import os
from pathlib import Path
from uuid import uuid4

from fastgp.messages import check_limit

MAX_CHARACTERS = 20_000_000


def read_text(path: str | Path) -> str:
    with Path(path).open(encoding="utf-8-sig") as file:
        text = file.read(MAX_CHARACTERS + 1)
    check_limit("the file", len(text), MAX_CHARACTERS, "characters")
    return text


def save_text(path: str | Path, text: str) -> None:
    """If it fails part-way, a file that was there stays whole."""
    destination = Path(path).resolve()
    draft = destination.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(destination)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
