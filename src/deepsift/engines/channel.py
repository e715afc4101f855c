"""The line to one service: charged, paced and retried."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from deepsift.engines.replies import BUSY, count
from deepsift.engines.spec import EngineSpec
from deepsift.errors import EngineError, FetchError, RefusedAddressError
from deepsift.net.client import Client, retry_after
from deepsift.net.messages import Request, Response
from deepsift.text.urls import normalize, origin_of

MAX_WAIT = 60.0
RETRY_PAUSE = 0.5


class BudgetSpentError(Exception):
    """Nothing was sent, and it is not the engine's fault."""


class Budget:
    def __init__(self, charge: Callable[[], bool]) -> None:
        self._charge = charge
        self.spent = False

    def charge(self) -> None:
        self.spent = self.spent or not self._charge()
        if self.spent:
            raise BudgetSpentError


class Channel:
    def __init__(
        self, client: Client, budget: Budget, delay: float, spec: EngineSpec | None = None
    ) -> None:
        self._client, self._budget, self._delay = client, budget, delay
        self._spec = spec
        self._turn = asyncio.Lock()
        self._ready_at = 0.0  # by our own pacing
        # By each server's wish: suggestions and tokens may come from another than results do.
        self._welcome_at: dict[str, float] = {}

    async def send(self, request: Request) -> Response:
        """Send a request, and once more if the server was busy or unreachable."""
        async with self._turn:
            outcome = await self._attempt(request)
            if _worth_retrying(outcome) and self._asked_wait(request) <= MAX_WAIT:
                self._ready_at = max(self._ready_at, time.monotonic() + RETRY_PAUSE)
                with suppress(BudgetSpentError):  # then the first failure stands
                    outcome = await self._attempt(request)
        if isinstance(outcome, FetchError):
            raise _unreachable(outcome)
        return outcome

    async def _attempt(self, request: Request) -> Response | FetchError:
        await self._wait(request)
        self._budget.charge()
        try:
            response = await self._client.send(self._signed(request))
        except FetchError as error:
            return error
        finally:
            self._ready_at = time.monotonic() + self._delay
        wait = max(retry_after(response) or 0, _reset(response))
        self._welcome_at[origin_of(request.url)] = time.monotonic() + wait
        return response

    def _signed(self, request: Request) -> Request:
        """A description may point to other hosts, and the password is not for them."""
        spec, origin = self._spec, origin_of(request.url)
        if not (spec and spec.login and origin == origin_of(normalize(spec.url) or "")):
            return request
        login = "Authorization", f"Basic {spec.login}"
        return replace(request, headers=(*request.headers, login))

    def _asked_wait(self, request: Request) -> float:
        return self._welcome_at.get(origin_of(request.url), 0) - time.monotonic()

    async def _wait(self, request: Request) -> None:
        if self._budget.spent:
            raise BudgetSpentError
        if (wait := self._asked_wait(request)) > MAX_WAIT:
            raise EngineError(
                f"Its rate limit or quota allows no request for {wait:.0f} s. "
                "Run again after that, or raise the limit."
            )
        await asyncio.sleep(max(self._ready_at - time.monotonic(), wait))


def _worth_retrying(outcome: Response | FetchError) -> bool:
    return outcome.transient if isinstance(outcome, FetchError) else outcome.status in BUSY


def _unreachable(error: FetchError) -> EngineError:
    cure = "Check that it is running, and the URL, --timeout and --proxy."
    if isinstance(error, RefusedAddressError):
        cure = "If you trust that address, name it yourself: --engine opensearch=TEMPLATE."
    return EngineError(f"No reply. {cure} Cause: {error}", transient=error.transient)


def _reset(response: Response) -> int:
    """Seconds until every used-up window in Brave's rate headers reopens. Limit 0 is no cap."""
    columns = (
        response.header(f"x-ratelimit-{name}").split(",")
        for name in ("limit", "remaining", "reset")
    )
    waits = (
        count(reset)
        for limit, remaining, reset in zip(*columns, strict=False)
        if count(limit) and remaining.strip() == "0"
    )
    return max(waits, default=0)
