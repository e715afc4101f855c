"""Mail, as what its sender wrote: decoded, and without the messages that it quotes."""

import email
import email.policy
import io
import re
from collections.abc import Iterator
from email.message import EmailMessage, MIMEPart
from typing import IO

from deepsift.errors import InputError
from deepsift.inputs.files import read_lines

MBOX_START = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ .*\d:\d\d")
_ESCAPED_FROM = re.compile(rb"^>(?=>*From )")
_QUOTED = re.compile(r"\s*>")
# "On Monday, Ann wrote:" in any language: it ends with a colon, and has an address or a date.
_ATTRIBUTION = re.compile(r"(?=.*(?:@|\d{4}|\d:\d\d|wrote|写道|寫道|пишет|писал)).*[:：]\s*$")
# Some programs mark nothing, and put the whole earlier message below a rule or a block of headers.
_EARLIER = re.compile(
    r"^\s*(?:-{2,}\s*(?:Original Message|原始邮件|原始郵件|Исходное сообщение)\s*-{2,}"
    r"|(?:_{10,}\s*)?\*?(?:From|发件人|寄件者|От|Від)\s*[:：].*\n"
    r"\s*\*?(?:Sent|发送时间|寄件日期|Отправлено|Надіслано)\s*[:：])",
    re.MULTILINE | re.IGNORECASE,
)
# Mail labelled with these often holds characters that only their supersets have.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs", "iso-8859-1": "cp1252"}


def split_mbox(stream: IO[bytes]) -> Iterator[bytes]:
    lines: list[bytes] = []
    for line in stream:
        if not MBOX_START.match(line):
            lines.append(_ESCAPED_FROM.sub(b"", line))
        elif any(map(bytes.strip, lines)):
            yield b"".join(lines)
            lines = []
    if any(map(bytes.strip, lines)):
        yield b"".join(lines)


def read_body(raw: bytes, name: str) -> tuple[str, bool]:
    """A message's body, and whether it is HTML. Attachments are left out."""
    raw = raw.removeprefix(b"\xef\xbb\xbf").lstrip(b"\r\n")
    try:
        message = email.message_from_bytes(raw, EmailMessage, policy=email.policy.default)
        parts = [message.get_body((kind,)) for kind in ("plain", "html")]
        bodies = [(_decoded(part, name), part is parts[1]) for part in parts if part is not None]
    except (ValueError, LookupError, AttributeError, RecursionError) as error:
        raise InputError(f"{name}: this mail is damaged. Save it again as .eml.") from error
    return next((body for body in bodies if body[0].strip()), ("", False))


def _decoded(part: MIMEPart, name: str) -> str:
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return ""
    charset = part.get_content_charset("utf-8")
    try:
        text = data.decode(_SUPERSETS.get(charset, charset))
    except (LookupError, ValueError):
        text = _guessed(data, name)
    return re.sub("\r\n?", "\n", text).encode(errors="replace").decode()


def _guessed(data: bytes, name: str) -> str:
    """Spam is often mislabelled or broken, and one such message must not stop a mailbox."""
    try:
        return "".join(read_lines(io.BytesIO(data), name))
    except InputError:
        return data.decode(errors="replace")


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
