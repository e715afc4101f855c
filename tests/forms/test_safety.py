import pytest

from deepsift.forms.safety import refusal
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom


def reason(extra="", attributes="action=/s", button="Search"):
    html = f"<form {attributes}><input name=q><button>{button}</button>{extra}</form>"
    return refusal(read_forms(read_dom(html, "http://buy.example/login"))[0])


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ("<input type=password>", "password"),
        ("<input name=txtPwd>", "password"),
        ("<input placeholder=密碼>", "password"),
        ("<textarea></textarea>", "text area"),
        ("<input type=file>", "file"),
        ("<input type=email>", "e-mail"),
        ("<input autocomplete=email>", "e-mail"),
        ("<input placeholder=you@example.org>", "e-mail"),
        ("<label>Електронна пошта <input></label>", "e-mail"),
        ("<input autocomplete=cc-number>", "payment"),
        ("<input type=number placeholder='Номер карты'>", "payment"),
        ("<input type=hidden name=_method value=DELETE>", "delete"),
        ("<button formaction=/vote>Search</button>", "vote"),
        ("<button>Subscribe to this search</button>", "subscribe"),
    ],
)
def test_one_control_rules_a_search_out(extra, cause):
    assert cause in reason(extra)


@pytest.mark.parametrize(
    "action", ["/search/delete", "/search/save", "/i.php?do=vote", "/order", "mailto:a@a.example"]
)
def test_an_action_that_does_something_else(action):
    assert "action" in reason(attributes=f"action='{action}'")


@pytest.mark.parametrize("word", ["Delete", "Order now", "Save search", "訂閱", "Купити"])
def test_a_button_that_does_something_else(word):
    assert "button" in reason(button=word)


@pytest.mark.parametrize("action", ["/buy/search.php", "/s?sort=order", "/borders", "/cartoons"])
def test_innocent_addresses_pass(action):
    assert reason("<input name=passenger>", f"action='{action}'") is None


def test_the_page_itself_may_be_asked_again_but_not_posted_to():
    assert reason(attributes="") is None
    assert "login" in reason(attributes="method=post")
