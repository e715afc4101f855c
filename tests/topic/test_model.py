import pytest

from deepsift.errors import WorkspaceError
from deepsift.topic import model


@pytest.mark.parametrize("data", [b"", b"hello", b"PK\x03\x04cut short"])
def test_a_damaged_model_is_a_clear_error(data):
    with pytest.raises(WorkspaceError, match="damaged"):
        model.load(data)
