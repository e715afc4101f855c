import json
from pathlib import Path

import pytest

from deepsift.forms.recognition import VERSION, Recognizer
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

FIXTURES = Path(__file__).parents[1] / "fixtures/banks"


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_model_of_every_version_gives_the_answers_that_it_gave(version):
    """It also fails if the features change, which would spoil every model that users have."""
    model = Recognizer.load(FIXTURES / f"forms-{version}.model")
    for markup, then in json.loads((FIXTURES / f"forms-{version}.json").read_bytes()).items():
        found = model.recognize(read_forms(read_dom(markup, "http://shop.example/"))[0])
        assert found.type == then["type"]
        assert found.probability == pytest.approx(then["probability"], rel=1e-4)
