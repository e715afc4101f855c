import gzip
import json
import shutil
from pathlib import Path

import psycopg
import pytest
from first_format import cut_to
from make_fixture import listings

from deepsift import Workspace
from deepsift.store.db.address import SETTLED, Pointer, without_password

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("workspace-*.zip")), ids=lambda a: a.stem)
def test_every_format_opens_whole(file, tmp_path, serve, database):
    shutil.unpack_archive(file, tmp_path)
    with Workspace(tmp_path) as old:
        assert old.check() == []  # before a search has rebuilt its index
        if database:
            old.move(database)
        for listing in (old.pages, old.records, old.forms, old.verdicts, old.changes):
            assert list(listing("watches")), listing
        assert old.campaigns("watches") and old.search("高仿").matches and old.check() == []
        # The ports that it was crawled from are no longer ours.
        old.exclude("banked", [each.site for each in old.sites("banked")])
        site = serve({"/": "<p>Replica watch 9 for sale, with a sapphire bezel. 高仿手表"})
        old.crawl("banked", seeds=[site.url], budget=1)
        assert old.why("banked", site.url).judged_by == "bank" and old.check() == []


@pytest.mark.parametrize("format", ["0002"])
def test_it_lists_what_its_release_listed(format, tmp_path, database):
    shutil.unpack_archive(FIXTURES / f"workspace-{format}.zip", tmp_path)
    if database:
        (tmp_path / "deepsift.db").unlink()
        with psycopg.connect(database) as connection:
            connection.execute(unpacked(f"postgresql-{format}.sql.gz"))
            [(identity,)] = connection.execute("SELECT identity FROM public.workspace")
        Pointer(without_password(database), identity).write(tmp_path / SETTLED)
    before = json.loads(unpacked(f"workspace-{format}.json.gz"))
    with Workspace(tmp_path) as workspace:
        assert cut_to(before, listings(workspace)) == before and workspace.check() == []
        assert workspace.users.is_password("analyst", "a password for the fixture")


def unpacked(name):
    return gzip.decompress((FIXTURES / name).read_bytes())
