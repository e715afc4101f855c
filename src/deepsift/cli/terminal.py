"""Words for the person at the terminal."""

import re
import shlex
import sys

# Control characters could move the cursor or retitle the window; the others reverse the text.
_HARMFUL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """One line of the same length, safe to show."""
    return _HARMFUL.sub(" ", text)


def say(message: str = "") -> None:
    print("\n".join(map(harmless, message.split("\n"))), file=sys.stderr, flush=True)


def command(*words: str, workspace: object = None) -> str:
    """A command that can be pasted into a shell."""
    words = ("deepsift", *words, *(("-w", str(workspace)) if workspace else ()))
    return " ".join(word if word.isalnum() else shlex.quote(word) for word in words)
