from pathlib import Path

import deepsift

NAMES = """
    Bank DeepsiftError Explanation Extraction FormQuery FoundForm Group InputError KeptPage
    KeptRecord Keyword KeywordHit Match Passage Prediction Problem Results Site Status Step Tree
    Verification Workspace WorkspaceError
    build_tree cluster entropy extract fold identify_languages relative_entropy verify
""".split()
METHODS = """
    close crawl forms keywords pages problems records search set_keywords sites status topics why
""".split()


def public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def test_the_public_names():
    assert deepsift.__all__ == NAMES
    assert [getattr(deepsift, name).__name__ for name in NAMES] == NAMES
    assert public(deepsift.Workspace) == METHODS
    assert public(deepsift.Keyword) == "parent source state volume w_ij weight word".split()


def test_the_manual_has_them_all():
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    assert [name for name in NAMES + METHODS if f"`{name}" not in manual] == []
