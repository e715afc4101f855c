"""What forms take by upload, and how they word an error."""

import html
import re

import pytest
from fastapi.testclient import TestClient

from deepsift import Bank, Workspace
from deepsift.forms.recognition import Recognizer
from deepsift.store import subjects, topics
from deepsift.web.app import create_app
from deepsift.web.pages.wording import worded

NEW = {"name": "表", "keywords": "реплика", "seeds": "shop.example"}


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "data") as workspace:
        yield workspace


@pytest.fixture
def client(workspace):
    return TestClient(create_app(workspace), base_url="http://127.0.0.1")


def refusal(response):
    """The field that is blamed first, and the words."""
    assert response.status_code == 400
    about, words = re.search(r'data-about="(.*?)" role="alert">(.*?)</p>', response.text).groups()
    return about.split()[0] if about else None, html.unescape(words)


def test_all_that_names_a_file_can_be_uploaded(client, workspace):
    texts = [("高仿手表 货到付款", "假货"), ("roses in spring", "garden")] * 4
    files = [
        ("examples", ("../../样本.txt", "高仿手表，加微信下单".encode("gb18030"))),
        ("examples", ("C:\\a\\table.csv", "text,label\nКопии часов,scam\nRoses,ham\n".encode())),
        ("planner", ("ideas.csv", b"Keyword,Avg. monthly searches\nfake rolex,900\n")),
        ("bank", ("shops.bank", Bank.train(texts).to_bytes())),
        ("form_model", ("forms.model", Recognizer.shipped().to_bytes())),
        ("keywords_file", ("words.txt", "高仿\r\n\r\nreplica\r\n".encode("utf-16"))),
        ("seeds_file", ("seeds.txt", b"hxxps://other[.]example/ 2\n")),
    ]
    client.post("/settings", data=NEW | {"bank_labels": "假货"}, files=files).raise_for_status()
    words = {each.word for each in workspace.keywords("表")}
    assert words == {"реплика", "高仿", "replica", "fake rolex"}
    settings = workspace.settings("表")
    assert settings["bank_labels"] == ["假货"] and sorted(settings["seeds"].values()) == [1, 2]
    with workspace._reading("表") as (tx, found):
        assert sorted(each.relevant for each in subjects.examples(tx, found.id)) == [0, 1, 1]
        assert topics.file(tx, found.id, "form model")

    client.post("/settings?topic=表", data={"bank_labels": "", "budget": "9"}).raise_for_status()
    assert workspace.settings("表")["bank_labels"] == ["假货"]
    client.post("/settings?topic=表", data={"drop_bank": "on"}).raise_for_status()
    assert workspace.settings("表")["bank_labels"] == []


@pytest.mark.parametrize("field", ["examples", "planner", "bank", "form_model", "seeds_file"])
def test_a_bad_file_is_named_as_it_was_sent(client, workspace, field):
    content = b"" if field == "examples" else b"\x00\x01 no good\n"
    about, words = refusal(client.post("/settings", data=NEW, files={field: ("坏.dat", content)}))
    assert about == field and "坏.dat" in words and "deepsift-" not in words
    assert not workspace.path.exists()


def test_a_typed_path_is_never_read(client, workspace, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("not for clients")
    client.post("/settings", data=NEW | dict.fromkeys(["examples", "bank"], str(secret)))
    with workspace._reading("表") as (tx, found):
        assert not subjects.examples(tx, found.id)


@pytest.mark.parametrize(
    ("field", "value"),
    {
        "name": "x" * 300,
        "keywords": "реплика\n???",
        "brand": "!!!",
        "official": "not a domain",
        "partner": "http://",
        "engines": "searxng=localhost",
        "seeds": "shop.example heavy",
        "sources": "gossip",
        "exclude": "a b c",
        "budget": "lots",
        "engine_budget": "1.5",
        "delay": "90000",
        "timeout": "0",
        "allow_net": "10.0.0.0/99",
        "proxy": "ftp://host",
        "resolver": "a b",
        "rdap": "data.iana.org",
        "bank_labels": "scam",
    }.items(),
)
def test_an_error_blames_its_field_without_flags_or_defanging(client, field, value):
    about, words = refusal(client.post("/settings", data=NEW | {field: value}))
    assert about == field, words
    assert not re.search(r"--|\[\.\]|hxxp", words)


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Add --seed URL, or use --keep all.", "Add “Seeds”, or use “Keep: all”."),
        ("There is no case 'a'. `cases` lists them.", "There is no case 'a'."),
        ("It is taken. Give a new name: `case NAME --import`.", "It is taken. Give a new name."),
        ("Run `deepsift check --repair`.", "Run `deepsift check --repair`."),
        ("'--seed' is not in xn--80a8aqs.example.", "'--seed' is not in xn--80a8aqs.example."),
    ],
)
def test_wording(message, shown):
    assert worded(message) == shown


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"aim": "brand", "keywords": "of another aim"}, "brand"),
        ({"aim": "brand", "brand": "奥蕾莉"}, "official"),
        ({"aim": "market", "keywords": "高仿"}, "seeds"),
        ({"aim": "list", "sites": " \n"}, "sites"),
    ],
)
def test_a_first_visit_is_told_what_is_lacking(client, workspace, typed, field):
    assert refusal(client.post("/start", data=typed))[0] == field
    assert not workspace.path.exists()
