"""The exceptions and the warning."""

import os
import sys
import warnings


class Error(Exception):
    """What went wrong, how to mend it, and the line of a kernel, script or scene that it is about.

    `kind` is "invalid", "limit", "unavailable", "unsupported", "out_of_memory", "fault", "compile", "script", "file"
    or "other".
    """

    __module__ = "spg"

    def __init__(
        self,
        message: str,
        help: str | None = None,
        kind: str = "invalid",
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        super().__init__(message)
        self.message, self.help, self.kind, self.file, self.line = message, help, kind, file, line

    def __str__(self) -> str:
        joint = "\nhelp: " if "\n" in self.message else "; "
        return self.message if self.help is None else f"{self.message}{joint}{self.help}"


class ArgumentError(Error, TypeError):
    """An argument, a size or an array is wrong."""

    __module__ = "spg"


class NoSuchKernel(ArgumentError, AttributeError, KeyError):
    """A module has no such kernel."""


class KernelWarning(UserWarning):
    """Something is suspect in a kernel, or was lost from a file."""

    __module__ = "spg"


def warn(text: str) -> None:
    """Blames the first caller outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, KernelWarning, stacklevel=level)
