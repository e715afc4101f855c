"""How a topic stands, in words."""

from collections.abc import Iterator

from deepsift.results import Status


def figures(status: Status) -> str:
    return (
        f"fetched {status.fetched}, kept {status.kept}, harvest {status.harvest:.0%}, "
        f"queue {status.queued}, errors {status.failed + status.unreachable}"
    )


def describe(status: Status) -> list[str]:
    state = "has failed" if status.error else f"is {status.state}"
    ending = f": {status.ending}" if status.ending else ""
    return [
        f"{status.topic} {state}{ending}.",
        f"Pages: {figures(status)}, skipped {status.skipped - status.unreachable}.",
        f"Requests in this run: {status.spent} of {status.budget} to sites, "
        f"{status.engine_spent} of {status.engine_budget} to engines.",
        *describe_sources(status),
    ]


def describe_sources(status: Status) -> Iterator[str]:
    for name, counts in status.sources.items():
        yield f"Source {name}: {', '.join(f'{b:,} {a}' for a, b in counts.items())}."
    for name, why in status.engine_failures.items():
        yield f"{'Source' if name in status.sources else 'Engine'} failed, {name}: {why}"
