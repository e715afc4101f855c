import pytest

from deepsift import Workspace


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "data") as opened:
        yield opened


@pytest.fixture
def crawl(workspace):
    """Crawls the topic "t" from the given seeds, keeping everything unless told otherwise."""

    def run(*seeds, topic="t", **options):
        usual = {"allow_net": ["127.0.0.1"], "delay": 0, "keep": "all"}
        return workspace.crawl(topic, seeds=seeds, **usual | options)

    return run


@pytest.fixture
def kept(workspace):
    """The sorted paths of a topic's kept pages."""
    return lambda topic="t": sorted("/" + p.url.split("/", 3)[3] for p in workspace.pages(topic))


@pytest.fixture
def problems(workspace):
    return lambda: {"/" + p.url.split("/", 3)[3]: p.reason for p in workspace.problems("t")}


@pytest.fixture
def page():
    def html(*links, text="Some words"):
        return f"<p>{text}</p>" + "".join(f'<a href="{link}">more</a> ' for link in links)

    return html
