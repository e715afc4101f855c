from contextlib import closing
from itertools import product

from sqlalchemy import select

from deepsift import Workspace
from deepsift.store.db.schema import pages, records
from deepsift.store.folder import Store
from deepsift.store.pages import ON_TOPIC
from deepsift.topic.overrides import is_on_topic

ROWS = "".join(f'<li><h3><a href="/{n}">Model {n}</a></h3><p>Replica watch {n}' for n in range(4))
RULINGS = (None, "relevant", "irrelevant", "excluded")


def test_python_and_sql_agree(serve, tmp_path, database):
    site = serve({"/": f"<title>Replica watch</title><ol>{ROWS}</ol>"})
    with Workspace(tmp_path, database=database) as workspace:
        workspace.crawl(
            "t", keywords="replica watch", seeds=site.url, allow_net="127.0.0.1", budget=1, delay=0
        )
    with closing(Store(tmp_path, create=False).database) as opened, opened.write() as tx:
        first, _, *_ = tx.scalars(select(records.c.id))
        for kept, has_kept_record, ruling in product((False, True), (False, True), RULINGS):
            tx.execute(pages.update().values(kept=kept, ruling=ruling))
            tx.execute(records.update().values(kept=has_kept_record and records.c.id == first))
            # Upkeep asks for the opposite, which a NULL would not give.
            counts = [len(tx.execute(select(pages).where(a)).all()) for a in (ON_TOPIC, ~ON_TOPIC)]
            assert counts == ([1, 0] if is_on_topic(kept, has_kept_record, ruling) else [0, 1])
