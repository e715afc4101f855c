"""The workbench as one ASGI application."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi.staticfiles import StaticFiles
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from deepsift.web import api, pages, reference
from deepsift.web.crawls import Crawls
from deepsift.web.failures import answer_failures
from deepsift.web.guard import LARGEST_BODY, RequestGuard, host_names
from deepsift.workspace.workspace import Workspace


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
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.workspace, app.state.crawls = workspace, Crawls(workspace)
    for part in (api, reference, pages):
        app.include_router(part.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"), name="static")
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=LARGEST_BODY)
    app.add_middleware(RequestGuard, password=password, names=host_names(hosts))
    answer_failures(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    await run_in_threadpool(app.state.crawls.close)
