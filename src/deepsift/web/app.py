"""The workbench as one ASGI application."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.staticfiles import StaticFiles

from deepsift.web import api, pages
from deepsift.web.crawls import Crawls
from deepsift.web.failures import answer_failures
from deepsift.web.guard import Guard, host_names
from deepsift.workspace.workspace import Workspace

_LARGEST_BODY = 4 * 2**20


def create_app(
    workspace: Workspace, *, password: str | None = None, hosts: Iterable[str] = ()
) -> FastAPI:
    """`hosts` are the names that it answers to, beside localhost and plain addresses."""
    app = FastAPI(
        title="Deepsift",
        version=version("deepsift"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # these two pages load their scripts from a CDN
        redoc_url=None,
        lifespan=_lifespan,
        max_body_size=_LARGEST_BODY,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.workspace, app.state.crawls = workspace, Crawls(workspace)
    app.include_router(api.router)
    app.include_router(pages.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"), name="static")
    app.add_middleware(Guard, password=password, names=host_names(hosts))
    answer_failures(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    await run_in_threadpool(app.state.crawls.close)
