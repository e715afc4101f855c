"""Words for the person at the terminal."""

import os
import shlex
import sys

from deepsift.report.rows import counted as counted
from deepsift.report.rows import harmless as harmless
from deepsift.report.rows import harmless_lines


def say(message: str = "") -> None:
    try:
        print(harmless_lines(message), file=sys.stderr, flush=True)
    except BrokenPipeError:  # as after `2>&1 | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def command(*words: str, workspace: object = None) -> str:
    """A command that can be pasted into a shell."""
    words = ("deepsift", *words, *(("-w", str(workspace)) if workspace else ()))
    return " ".join(word if word.isalnum() else shlex.quote(word) for word in words)
