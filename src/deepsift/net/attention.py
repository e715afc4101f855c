"""How long the event loop has been able to hear answers, as opposed to being held up."""

import asyncio
import time

_BEAT, _LONGEST_GAP = 0.1, 0.25  # seconds


class Attention:
    """A clock that all but stands still while the loop does. Make it within the loop."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._beat(time.monotonic())

    def _beat(self, last: float) -> None:
        self.seconds += min((now := time.monotonic()) - last, _LONGEST_GAP)
        self._timer = asyncio.get_running_loop().call_later(_BEAT, self._beat, now)

    def close(self) -> None:
        self._timer.cancel()
