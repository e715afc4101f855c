from email import message_from_bytes
from urllib.parse import parse_qsl, urlsplit

from hypothesis import given
from hypothesis import strategies as st

from deepsift.forms.filling import fill
from deepsift.page.controls import MULTIPART, Control, Form

ACTION = "http://a.example/find"
TEXT = st.text("ab &=+%#?/;\"'<-高仿часы🙂", min_size=1, max_size=20).filter(
    lambda a: a == a.strip()
)
CODECS = st.sampled_from(["utf-8", "gbk", "cp1251", "big5hkscs"])


def form_with(token, **options):
    controls = (
        Control("hidden", "token", token),
        Control("text", "q"),
        Control("text", "off", disabled=True),
    )
    return Form(ACTION, controls=controls, **options)


def as_sent(text, codec):
    return text.encode(codec, "xmlcharrefreplace").decode(codec)


@given(TEXT, TEXT, CODECS, st.sampled_from(["GET", "POST"]))
def test_the_server_reads_just_the_words_and_the_token(words, token, codec, method):
    sent = fill(form_with(token, method=method, codec=codec), words)
    data = sent.body.decode("ascii") if method == "POST" else urlsplit(sent.url).query
    assert sent.url.partition("?")[0] == ACTION
    fields = parse_qsl(data, keep_blank_values=True, encoding=codec)
    assert fields == [("token", as_sent(token, codec)), ("q", as_sent(words, codec))]


@given(TEXT, TEXT)
def test_words_stay_inside_their_part(words, token):
    sent = fill(form_with(token, method="POST", enctype=MULTIPART), words)
    message = message_from_bytes(f"Content-Type: {sent.content_type}\r\n\r\n".encode() + sent.body)
    assert [part.get_payload(decode=True).decode() for part in message.get_payload()] == [
        token,
        words,
    ]
