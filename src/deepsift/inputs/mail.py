"""Mail, as what its sender wrote: decoded, and without the messages that it quotes."""

import email
import email.policy
import logging
import re
from collections.abc import Iterator
from email.message import EmailMessage, MIMEPart
from functools import partial
from itertools import count
from typing import Any, cast

from deepsift.errors import InputError
from deepsift.inputs import limits
from deepsift.inputs.files import Stream, too_large

MBOX_START = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ .*\d:\d\d")
_LONGEST_START = 1000
_CURE = "Save its text as a UTF-8 file."
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )")
_QUOTED = re.compile(r"\s*>")
# "On Monday, Ann wrote:" in any language: it ends with a colon, and has an address or a date.
_ATTRIBUTION = re.compile(r"(?=.*(?:@|\d{4}|\d:\d\d|wrote|写道|寫道|пишет|писал)).*[:：]\s*$")
# Some programs mark nothing, and put the whole earlier message below a rule or a block of headers.
_EARLIER = re.compile(
    r"^[^\S\n]*(?:-{2,}\s*(?:Original Message|原始邮件|原始郵件|Исходное сообщение)\s*-{2,}"
    r"|(?:_{10,}\s*)?\*?(?:From|发件人|寄件者|От|Від)\s*[:：].*\n"
    r"\s*\*?(?:Sent|发送时间|寄件日期|Отправлено|Надіслано)\s*[:：])",
    re.MULTILINE | re.IGNORECASE,
)

log = logging.getLogger(__name__)


class _TangledError(Exception):
    pass


class _Policy(email.policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        """The parser of headers takes quadratic time."""
        return super().header_fetch_parse(name, value[: limits.LONGEST_MAIL_HEADER])


class _MailPart(EmailMessage):
    """Stops the parser, which has no limits of its own."""

    def __init__(self, policy: Any = None) -> None:
        super().__init__(policy)
        self._depth, self._numbers = 0, count(1)

    def attach(self, payload: Any) -> None:
        payload._depth, payload._numbers = self._depth + 1, self._numbers
        if payload._depth > limits.DEEPEST or next(self._numbers) > limits.MOST_MAIL_PARTS:
            raise _TangledError
        super().attach(payload)


def split_mbox(stream: Stream, name: str) -> Iterator[bytes]:
    message = bytearray()
    lines = iter(partial(stream.readline, limits.LARGEST_DOCUMENT + 1), b"")
    for number, line in enumerate(lines, 1):
        if not MBOX_START.match(line[:_LONGEST_START]):
            message += _ESCAPED_FROM.sub(b"", line) if line.startswith(b">") else line
        elif message.strip():
            yield bytes(message)
            message.clear()
        if max(len(message), len(line)) > limits.LARGEST_DOCUMENT:
            raise too_large(f"{name}, the message at line {number}", limits.LARGEST_DOCUMENT)
    if message.strip():
        yield bytes(message)


def read_body(raw: bytes, name: str) -> tuple[str, bool] | None:
    """A message's body and whether it is HTML, without attachments. None if it cannot be read."""
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    try:
        message = cast(_MailPart, email.message_from_bytes(raw, _MailPart, policy=_Policy()))
        parts = (message.get_body((kind,)) for kind in ("plain", "html"))
        bodies = ((_text(a), a.get_content_subtype() == "html") for a in parts if a is not None)
        text, is_html = next((body for body in bodies if body[0].strip()), ("", False))
    except _TangledError:
        raise InputError(
            f"{name}: this mail has more than {limits.MOST_MAIL_PARTS:,} parts, or more than"
            f" {limits.DEEPEST} levels of them. Save its text alone."
        ) from None
    except (ValueError, LookupError, AttributeError, RecursionError) as error:
        # Spam is often broken, and one such message must not stop a mailbox.
        log.warning("%s: skipped, as it cannot be read: %.100r. %s", name, str(error), _CURE)
        return None
    if "\ufffd" in text:
        log.warning("%s: some characters are unreadable in its stated charset. %s", name, _CURE)
    return text, is_html


def _text(part: MIMEPart) -> str:
    """With line feeds, and without the lone surrogates that UTF-7 can spell."""
    return re.sub("\r\n?", "\n", part.get_content()).encode(errors="replace").decode()


def without_quotes(text: str) -> str:
    """A forwarded message with nothing above it is itself what was sent, and stays."""
    if (earlier := _EARLIER.search(text)) and text[: earlier.start()].strip():
        text = text[: earlier.start()]
    own: list[str] = []
    quoting = False
    for line in text.split("\n"):
        if not _QUOTED.match(line):
            own.append(line)
            quoting = quoting and not line.strip()
        elif not quoting:
            _drop_attribution(own)
            quoting = True
    return "\n".join(own).strip()


def _drop_attribution(lines: list[str]) -> None:
    while lines and not lines[-1].strip():
        lines.pop()
    if lines and _ATTRIBUTION.match(lines[-1][-300:]):
        last = lines.pop()
        if lines and lines[-1].startswith("On ") and not last.startswith("On "):
            lines.pop()  # it was wrapped
