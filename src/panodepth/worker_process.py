"""A child process that runs pickled calls, one at a time.

`multiprocessing` does not fit here: it runs the caller's main script again in each child, and its
executor fails every pending call when one child dies.

Each request and response is pickled twice. The inner pickle holds the objects. The outer pickle
holds only bytes, and delimits the message in the pipe. An object that fails to pickle or unpickle
therefore leaves no partial message in the pipe, and its error is distinct from the worker's exit.
"""

import os
import pickle
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

# Ctrl+C reaches every process of the terminal. The parent handles it, and kills its workers.
BOOTSTRAP_CODE = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    f"from {__name__} import serve_calls; serve_calls()"
)


class WorkerDiedError(Exception):
    """The worker process exited before it returned a result."""


class WorkerProcess:
    """Starts its process on the first call, and again on the call after the process dies."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        """`environment` holds variables to add to this process's environment."""
        self._environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), **environment}
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._lock = threading.Lock()

    def call(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """Return `function(argument)`, or raise its exception or `WorkerDiedError`."""
        request = pickle.dumps((function, argument))
        process = self._ensure_process()
        assert process.stdin is not None and process.stdout is not None
        try:
            pickle.dump(request, process.stdin)
            process.stdin.flush()
            response = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as pipe_error:
            self._stop_process()
            raise WorkerDiedError from pipe_error
        result, error = pickle.loads(response)
        if error is not None:
            raise error
        return result

    def close(self) -> None:
        """Kill the process. The call in progress and all later calls raise an exception."""
        self._is_closed = True
        self._stop_process()

    def _ensure_process(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise WorkerDiedError
            if self._process is None:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", BOOTSTRAP_CODE],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=self._environment,
                )
            return self._process

    def _stop_process(self) -> None:
        with self._lock:
            if self._process is not None:
                # Leaving the block closes the pipes, and waits for the process.
                with suppress(BrokenPipeError), self._process:
                    self._process.kill()
                self._process = None


def serve_calls() -> None:
    """Read requests from standard input, and write responses to standard output."""
    response_stream = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # Printed text would corrupt the responses.
    request_queue: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_requests, args=[request_queue], daemon=True).start()
    while True:
        response = _handle_request(request_queue.get())
        pickle.dump(response, response_stream)
        response_stream.flush()


def _handle_request(request: bytes) -> bytes:
    """Run the pickled call, and return the pickled pair `(result, None)` or `(None, error)`."""
    try:
        function, argument = pickle.loads(request)
        result = function(argument)
        return pickle.dumps((result, None))
    except Exception as error:
        return _make_error_response(error)


def _make_error_response(error: Exception) -> bytes:
    """Pickle `(None, error)`. A `RuntimeError` with the traceback replaces an unpicklable error."""
    note = f"In the worker process:\n{''.join(traceback.format_exception(error))}"
    error.add_note(note)
    try:
        response = pickle.dumps((None, error))
        pickle.loads(response)  # This fails if `error.args` do not match the type's constructor.
    except Exception:
        return pickle.dumps((None, RuntimeError(note)))
    return response


def _read_requests(request_queue: SimpleQueue[bytes]) -> None:
    """Copy requests from standard input to `request_queue`, and exit the process at end of file.

    The parent's exit closes standard input. This thread detects that even during a call, so that no
    orphaned worker continues to write files.
    """
    try:
        while True:
            request_queue.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(1)
