"""The processes of a sweep, which stop in mid-run when the sweep does.

An executor can only cancel what has not begun, and a worker that is killed while it sends a result
leaves its executor waiting for ever. So these are interrupted instead, and only within a run.
"""

import _thread
import contextlib
import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing.context import BaseContext
from typing import Any

# Both are set in workers alone.
_running = False
_stopped = False


@contextlib.contextmanager
def interruptible() -> Iterator[None]:
    """Marks a run. Once a worker has been told to stop, it begins no other."""
    global _running
    _running = True
    try:
        if _stopped:
            raise KeyboardInterrupt
        yield
    finally:
        _running = False


def _interrupt(number: int, frame: object) -> None:
    global _stopped
    was_stopped, _stopped = _stopped, True
    if _running and not was_stopped:
        raise KeyboardInterrupt


def _watch(stop: Any) -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    if parent.sentinel not in multiprocessing.connection.wait([stop, parent.sentinel]):
        if sys.platform == "win32":
            _thread.interrupt_main()
        else:
            os.kill(os.getpid(), signal.SIGINT)  # This also ends a sleep.
        parent.join()
    os._exit(1)  # The sweep was killed, so nobody is left to end this worker.


def _begin(stop: Any) -> None:
    signal.signal(signal.SIGINT, _interrupt)
    threading.Thread(target=_watch, args=(stop,), daemon=True).start()


def _context() -> BaseContext:
    # Only a fork knows what was defined in a notebook or at a prompt.
    is_interactive = not os.path.exists(getattr(sys.modules["__main__"], "__file__", ""))
    can_fork = "fork" in multiprocessing.get_all_start_methods()
    return multiprocessing.get_context("fork" if is_interactive and can_fork else "spawn")


@contextlib.contextmanager
def processes(count: int) -> Iterator[Executor]:
    """An executor whose processes have all ended when the block has."""
    context = _context()
    stop, tell = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(count, context, initializer=_begin, initargs=(stop,))
    with stop, tell:
        try:
            yield executor
        except BaseException:
            tell.send_bytes(b"stop")
            raise
        finally:
            executor.shutdown(cancel_futures=True)
