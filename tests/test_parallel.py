"""A bare `--ray`, which runs local worker processes."""

import os
import signal
import subprocess
import sys
import time
from functools import partial
from types import ModuleType

import psutil
import pytest
from PIL import Image

import panodepth
from panodepth.parallel import LOCAL_ADDRESS, MAX_RETRIES, map_with_workers

# Each item is Python source. A worker can unpickle `eval`, but no function of this module.
evaluate_in_workers = partial(map_with_workers, eval, address=LOCAL_ADDRESS, workers=1)
EVALUATE_SCRIPT = """
import sys
sys.modules["ray"] = None
from panodepth.parallel import map_with_workers
list(map_with_workers(eval, sys.argv[1:], "local"))
"""


@pytest.fixture(autouse=True)
def forbid_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.suffix != ".jsonl"}


def test_results_keep_order_and_exceptions_reach_caller():
    results = evaluate_in_workers(["print('text', flush=True) or 1", "2", "open('/no/such/file')"])
    assert next(results) == 1
    assert next(results) == 2
    with pytest.raises(FileNotFoundError, match="/no/such/file"):
        next(results)


def test_function_that_worker_cannot_import_raises_import_error(monkeypatch):
    module = ModuleType("parent_only_module")
    exec("def identity(item): return item", vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    with pytest.raises(ModuleNotFoundError, match=module.__name__):
        list(map_with_workers(module.identity, [1], LOCAL_ADDRESS, workers=1))


@pytest.mark.parametrize(
    ("source", "error_type", "message"),
    [
        ("__import__('threading').Lock()", TypeError, "cannot pickle"),
        ("{}[__import__('threading').Lock()]", RuntimeError, "KeyError"),
    ],
    ids=["result", "exception"],
)
def test_unpicklable_response_raises_error_instead_of_fallback(source, error_type, message):
    with pytest.raises(error_type, match=message):
        list(evaluate_in_workers([source], get_fallback=lambda item: "fallback"))


def test_item_that_kills_every_worker_is_retried_then_gets_fallback(tmp_path):
    log_path = tmp_path / "attempts"
    fatal_source = f"open({str(log_path)!r}, 'ab', 0).write(b'x') and __import__('os')._exit(1)"
    assert list(
        evaluate_in_workers(["1", fatal_source, "3"], get_fallback=lambda item: "fallback")
    ) == [1, "fallback", 3]
    assert len(log_path.read_bytes()) == 1 + MAX_RETRIES


def test_auto_with_local_ray_address_does_not_start_ray(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", LOCAL_ADDRESS)
    (worker_pid,) = evaluate_in_workers(["__import__('os').getpid()"], address="auto")
    assert worker_pid != os.getpid()
    assert not psutil.pid_exists(worker_pid)


def test_each_worker_gets_one_visible_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,3")
    sources = ["__import__('os').environ['CUDA_VISIBLE_DEVICES']"] * 2
    assert set(evaluate_in_workers(sources, workers=8, use_gpu=True)) == {"5", "3"}


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_busy_worker_ends_with_its_parent(signal_number):
    source = "print('busy', flush=True) or __import__('time').sleep(600)"
    command = [sys.executable, "-c", EVALUATE_SCRIPT, source]
    with psutil.Popen(command, stderr=subprocess.PIPE) as parent:
        assert parent.stderr.readline() == b"busy\n"
        parent.send_signal(signal_number)
        parent.communicate(timeout=60)  # The pipe stays open for as long as the worker lives.
    assert parent.returncode == -signal_number


def test_prediction_in_processes_matches_threads(room_image, tmp_path):
    image_path = tmp_path / "room.jpg"
    Image.fromarray(room_image[::4, ::4]).save(image_path)
    for name, address in ("processes", LOCAL_ADDRESS), ("threads", None):
        (outcome,) = panodepth.predict_many(image_path, tmp_path / name, ray=address)
        assert outcome.status == "done"
    assert read_files(tmp_path / "processes") == read_files(tmp_path / "threads")


def test_render_survives_killed_worker(rendered_dataset, tmp_path):
    script = "import sys, panodepth.cli as cli; sys.modules['ray'] = None; sys.exit(cli.main())"
    options = ["--count", "8", "--seed", "3", "--height", "32", "--workers", "1", "--ray"]
    with psutil.Popen([sys.executable, "-c", script, "render", tmp_path, *options]) as job:
        wait_until(lambda: (tmp_path / "000000.json").exists() or job.poll() is not None)
        (worker,) = job.children()
        worker.kill()
    assert job.returncode == 0
    assert read_files(tmp_path) == read_files(rendered_dataset)
