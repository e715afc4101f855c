from train_forms import train

from deepsift.forms.training import Example
from deepsift.page.controls import Control, Form


def form(word):
    return Form("http://a.example/", controls=(Control("text", "q"), Control("submit", label=word)))


def test_a_harmful_form_that_passes_for_a_search_raises_the_thresholds():
    words = {"seek": "search", "enlist": "join mailing list"}
    examples = [Example(form(a), type, n % 3) for n in range(30) for a, type in words.items()]
    plain = train(examples)
    assert [plain.recognize(form(a)).type for a in words] == list(words.values())
    assert plain.recognize(form("seek")).refusal is None
    wary = train([*examples, Example(form("seek"), "login", 0)])
    assert wary.least_get > plain.least_get
    assert wary.recognize(form("seek")).refusal == "it is not surely a search"
