"""The libclang that `spg setup` installs on a machine that has none."""

import os

from spg import _native

# It is the only way to name a libclang.
_VARIABLE = "LIBCLANG_PATH"


def offer_libclang() -> None:
    """Has it used, if it is installed and the user has named no other."""
    folder = _native.libclang_dir()
    if folder is not None and folder.is_dir():
        os.environ.setdefault(_VARIABLE, str(folder))


def ask_for_libclang() -> None:
    """Has `spg setup` install it, if there is no other."""
    folder = _native.libclang_dir()
    if folder is not None and _VARIABLE not in os.environ and not _native.has_libclang():
        os.environ[_VARIABLE] = str(folder)
