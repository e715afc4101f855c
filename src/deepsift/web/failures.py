"""Errors as answers: JSON under /api, and a page elsewhere."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from deepsift.errors import DeepsiftError, InputError, NotFoundError
from deepsift.web import pages


def answer_failures(app: FastAPI) -> None:
    app.exception_handler(DeepsiftError)(_on_error)
    app.exception_handler(RequestValidationError)(_on_invalid)
    app.exception_handler(HTTPException)(_on_refusal)


def _on_error(request: Request, error: DeepsiftError) -> Response:
    if not isinstance(error, InputError):
        return _answer(request, 409, str(error))
    return _answer(request, 404 if isinstance(error, NotFoundError) else 400, str(error))


def _on_invalid(request: Request, error: RequestValidationError) -> Response:
    faults = [f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()]
    return _answer(request, 400, " ".join(faults[:5]))


def _on_refusal(request: Request, error: HTTPException) -> Response:
    response = _answer(request, error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


def _answer(request: Request, status: int, message: str) -> Response:
    message = message.encode(errors="replace").decode()  # it may quote half a surrogate pair
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": message}, status)
    return pages.error_page(request, status, message)
