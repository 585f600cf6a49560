"""The web page that shows and edits a running world."""

import time
from typing import Self

from quoin import _native

# A signal is noticed only between waits.
_LONGEST_WAIT = 0.05


class Inspector:
    """A server on this machine, from `World.inspect`. Open `url` in a browser.

    It answers only during `World.step`, `poll` and `serve`.
    """

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle
        self._closed = False
        self.url = _native.inspector_url(handle)
        """It holds a token, so whoever learns it can change the world."""

    def poll(self) -> None:
        """Answers the requests that have arrived."""
        _native.poll(self._handle, 0.0)

    def serve(self, seconds: float = float("inf")) -> None:
        """Answers requests for so long, or until Ctrl-C, without stepping."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            _native.poll(self._handle, min(left, _LONGEST_WAIT))

    def close(self) -> None:
        """Stops listening."""
        self._closed = True
        _native.release(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<Inspector, closed>" if self._closed else f"<Inspector at {self.url}>"

    def _wait_for_step(self) -> None:
        wait = 0.0
        while not self._closed:
            _native.poll(self._handle, wait)
            if _native.take_step(self._handle):
                return
            wait = _LONGEST_WAIT
