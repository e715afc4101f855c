from pathlib import Path

import deepsift

NAMES = """
    Bank Campaign Change Contact DeepsiftError EngineCheck Explanation Extraction Fault FormQuery
    FoundForm Group HarvestPoint InputError KeptPage KeptRecord Keyword KeywordHit Match PageDetail
    PageRecord PageSummary Passage Prediction Problem Removal Results Site Status Step Tie Tree
    Verdict Verification Workspace WorkspaceError
    build_tree cluster entropy extract fold identify_languages relative_entropy verify
""".split()
METHODS = """
    campaign campaigns changes check check_engines close configure contacts crawl delete exclude
    export export_lines forms give_verdict harvest keywords page pages problems prune records
    review saved_copy screenshot search set_keywords settings sites status stop topics undo_verdict
    verdicts watch why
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
