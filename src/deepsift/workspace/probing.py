"""A trial search at each engine, outside any run and its budget."""

import asyncio

from deepsift.engines.meta import MetaSearch
from deepsift.engines.protocol import PLANNER
from deepsift.engines.spec import parse_engine
from deepsift.options import CrawlOptions
from deepsift.results import EngineCheck


def probe(settings: CrawlOptions, word: str) -> list[EngineCheck]:
    async def check_all() -> list[EngineCheck]:
        return await asyncio.gather(*(_check(each, settings, word) for each in settings.engines))

    return asyncio.run(check_all())


async def _check(engine: str, settings: CrawlOptions, word: str) -> EngineCheck:
    timeout, delay, proxy = settings.timeout, settings.delay, settings.proxy
    meta = MetaSearch([engine], timeout=timeout, delay=delay, proxy=proxy, charge=lambda: True)
    async with meta:
        found = await meta.search(word)
    problems = (problem for label, problem in meta.failures.items() if label != PLANNER)
    return EngineCheck(
        engine=parse_engine(engine).label,
        works=found.answered,
        results=len(found.hits),
        problem=next(problems, None),
    )
