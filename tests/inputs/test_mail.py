import gzip
from email.message import EmailMessage

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.errors import InputError
from deepsift.inputs.documents import read_documents, size_of
from deepsift.inputs.mail import read_body, without_quotes
from deepsift.page.plain import plain_text


def message(body, **options):
    mail = EmailMessage()
    mail["From"] = "ann@shop.example"
    mail.set_content(body, **options)
    return mail


def texts(path, data):
    path.write_bytes(data)
    return [plain_text(document) for document in read_documents(path)]


@pytest.mark.parametrize("name", ["a.eml", "no-suffix"])
@pytest.mark.parametrize(
    ("body", "charset", "encoding"),
    [("请尽快汇款", "gbk", "base64"), ("Срочно оплатите", "koi8-r", "quoted-printable")],
)
def test_bodies_are_decoded_and_attachments_left_out(tmp_path, name, body, charset, encoding):
    mail = message(body, charset=charset, cte=encoding)
    mail.add_attachment("not the body", filename="a.txt")
    assert texts(tmp_path / name, bytes(mail)) == [body]


def test_a_message_that_fails_is_reported_and_the_others_are_read(tmp_path, caplog):
    start = b"From ann@shop.example Mon May  4 10:00:00 2026\n"
    bad = b"Content-Type: text/plain; charset=unheard-of\n\nTwo\n"
    mailbox = start.join([b"", bytes(message("One")), bad, bytes(message("Three"))])
    assert texts(tmp_path / "a.mbox", mailbox) == ["One", "Three"]
    assert "a.mbox, message 2: skipped" in caplog.text and "unheard-of" in caplog.text
    assert texts(tmp_path / "a.eml", bad) == []


def test_bytes_outside_the_declared_charset_are_reported(tmp_path, caplog):
    raw = b"Content-Type: text/plain; charset=utf-8\n\nPay \xff now"
    assert texts(tmp_path / "a.eml", raw) == ["Pay \ufffd now"]
    assert "a.eml: some characters are unreadable" in caplog.text


@pytest.mark.parametrize("ending", [b"\r", b"\r\n"])
def test_line_endings_do_not_hide_quotes(tmp_path, ending):
    assert texts(tmp_path / "a.eml", bytes(message("Pay\n> old")).replace(b"\n", ending)) == ["Pay"]


def test_html_mail_loses_its_markup_and_its_quotes(tmp_path):
    html = '<p>Pay <b>now</b></p><div class="gmail_quote">On 1 May 2026 Bo wrote: old</div>'
    assert texts(tmp_path / "a.eml", bytes(message(html, subtype="html"))) == ["Pay now"]


@pytest.mark.parametrize(
    "reply",
    [
        "Yes.\n\nOn Mon, 4 May 2026, Bo <bo@b.example>\nwrote:\n> Old\n> text\n\nAnn",
        "Yes.\n在 2026年5月4日，博 写道：\n> 旧的\nAnn",
        "Yes.\nAnn\n\n-----Original Message-----\nFrom: Bo\n\nOld text",
        "Yes.\nAnn\n\nОт: Бо\nОтправлено: 4 мая\n\nСтарое",
    ],
)
def test_quoted_replies_are_dropped(reply):
    assert without_quotes(reply).split() == ["Yes.", "Ann"]


@pytest.mark.parametrize(("name", "pack"), [("Inbox", bytes), ("a.mbox.gz", gzip.compress)])
def test_a_mailbox_is_read_message_by_message(tmp_path, name, pack):
    start = b"From ann@shop.example Mon May  4 10:00:00 2026\n"
    mailbox = start + bytes(message("One\n>From here on")) + b"\n" + start + bytes(message("Two"))
    assert texts(tmp_path / name, pack(mailbox)) == ["One\nFrom here on", "Two"]
    steps = []
    assert [a.id for a in read_documents(tmp_path, steps.append)] == [f"{name}:1", f"{name}:2"]
    assert sum(steps) == size_of(tmp_path)


PIECES = [b"Content-Type: ", b"multipart/mixed; boundary=a", b"\n--a\n", b"charset=", b"\n", b"=?"]


@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=8)))
def test_any_bytes_give_text_or_a_clear_error(pieces):
    try:
        body, _ = read_body(b"".join(pieces), "a.eml") or ("", False)
    except InputError as error:
        assert "a.eml" in str(error)
    else:
        assert body.encode().decode() == body


def test_an_endless_header_is_read_only_in_part():
    header = b"Content-Type: text/plain; " + b"x=y; " * 5000 + b"charset=utf-16"
    assert read_body(header + b"\n\nHello!", "a.eml") == ("Hello!", False)
