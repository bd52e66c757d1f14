"""Runs prof-merge, and turns its messages into Python's warnings, log records and exceptions."""
from __future__ import annotations

import logging
import os
import subprocess
import warnings
from typing import Iterable, Mapping, Union

PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "profkit")
NAME = "prof-merge"
WARNING = "warning: "

FilePath = Union[str, "os.PathLike[str]"]
Inputs = Union[FilePath, Iterable[FilePath]]
Value = Union[FilePath, float]
Option = Union[None, Value, Iterable[Value]]


class Error(Exception):
    """The program failed. The exception's text is its message."""


class InputWarning(UserWarning):
    """The program went on, but has something to tell, such as a file that it skipped."""


class Outcome:
    """A finished run of the program."""

    def __init__(self, status: int, output: bytes, messages: bytes) -> None:
        self.status = status
        self.output = output
        self.messages = [line[len(NAME) + 2:]
                         for line in messages.decode(errors="replace").split("\n")
                         if line.startswith(f"{NAME}: ")]

    def tell(self) -> None:
        """Passes the messages on. The functions that users call do this themselves, so that a
        warning names the user's line."""
        for message in self.messages:
            if message.startswith(WARNING):
                warnings.warn(message[len(WARNING):], InputWarning, stacklevel=3)
            else:
                logging.getLogger("profkit").info("%s", message)

    def failure(self) -> str:
        if self.status < 0:
            return f"{NAME} was ended by signal {-self.status}"
        errors = [message for message in self.messages if not message.startswith(WARNING)]
        return errors[-1] if errors else f"{NAME} failed with status {self.status}"

    def check(self) -> bytes:
        if self.status:
            raise Error(self.failure())
        return self.output


def words(value: Option) -> list[str]:
    if isinstance(value, (str, os.PathLike)):
        return [os.fspath(value)]
    if isinstance(value, Iterable):
        return [word for item in value for word in words(item)]
    return [str(value)]


def flags(options: Mapping[str, Option]) -> list[str]:
    result = []
    for keyword, value in options.items():
        flag = "--" + keyword.rstrip("_").replace("_", "-")
        if value is True:
            result.append(flag)
        elif value is not None and value is not False:
            result += [f"{flag}={word}" for word in words(value)]
    return result


def run(inputs: Inputs, *options: Mapping[str, Option]) -> Outcome:
    arguments = [NAME, *(flag for group in options for flag in flags(group)), "--", *words(inputs)]
    with subprocess.Popen(arguments, executable=PATH, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            output, messages = process.communicate()
        except BaseException:
            # subprocess.run() would kill it, and it could not remove a partial output.
            process.terminate()
            process.communicate()
            raise
    return Outcome(process.returncode, output, messages)
