from deepsift import Workspace


def test_a_given_keyword_may_list_several(tmp_path):
    with Workspace(tmp_path) as workspace:
        given = ["代开发票，办证、刻章", "#pills"]
        workspace.configure("t", keywords=given, seeds=["http://127.0.0.1:9/"])
        words = {each.word for each in workspace.keywords("t")}
    assert words == {"代开发票", "办证", "刻章", "#pills"}
