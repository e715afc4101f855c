import pytest

from deepsift import InputError, Workspace
from deepsift.options import CrawlOptions
from deepsift.workspace import credentials
from deepsift.workspace.options import plan

START = {"keywords": "watch", "seeds": "http://127.0.0.1:9/"}


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "data") as workspace:
        workspace.configure("t", **START)
        yield workspace


def test_a_source_is_remembered_without_its_key(workspace):
    workspace.configure("t", sources="feed=http://127.0.0.1:9/new?key=s3cretvalue")
    assert workspace.settings("t")["sources"] == ["feed=http://127.0.0.1:9/new?key=[hidden]"]
    with pytest.raises(InputError, match="Give --source again"):
        workspace.configure("t", budget=1)
    workspace.configure("t", sources="")
    assert workspace.settings("t")["sources"] == []


def test_a_password_in_a_source_is_refused(workspace):
    with pytest.raises(InputError, match="user name or password"):
        workspace.configure("t", sources="feed=http://me:s3cret@127.0.0.1:9/")


def test_settings_that_were_stored_before_an_option_existed_get_its_default():
    stored = credentials.to_store(CrawlOptions(), {})
    del stored["sources"]
    assert credentials.shown(stored)["sources"] == []
    assert not plan("t", stored, {}).settings.sources
