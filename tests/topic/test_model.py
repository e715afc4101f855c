import io

import numpy as np
import pytest

from deepsift.errors import WorkspaceError
from deepsift.topic import model
from deepsift.topic.ranking import Ranker


@pytest.mark.parametrize("data", [b"", b"hello", b"PK\x03\x04cut short"])
def test_a_damaged_model_is_a_clear_error(data):
    with pytest.raises(WorkspaceError, match="damaged"):
        model.load(data)


def test_a_model_that_has_no_optional_arrays_loads():
    arrays, file = dict(np.load(io.BytesIO(model.dump(Ranker(last_verdict=7))))), io.BytesIO()
    assert arrays.pop("last_verdict") == 7
    del arrays["objectors"], arrays["objections"]
    np.savez(file, **arrays)
    assert model.load(file.getvalue()).last_verdict == 0
