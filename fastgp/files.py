"""Saving users' files."""

import os
from pathlib import Path
from uuid import uuid4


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
