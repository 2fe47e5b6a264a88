"""An ordered parallel map over local worker processes or a Ray cluster."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, NoReturn

from .errors import InputError, require_extra
from .worker_process import WorkerDiedError, WorkerProcess

LOCAL_ADDRESS = "local"
MAX_RETRIES = 3  # per item, after its worker dies
PENDING_ITEMS_PER_WORKER = 4  # keeps the workers busy behind a slow item, in bounded memory
GPU_VARIABLE = "CUDA_VISIBLE_DEVICES"


def get_cpu_count() -> int:
    """Return the number of cores that this process may use."""
    return os.process_cpu_count() or 1


def map_with_workers[Item, Output](
    function: Callable[[Item], Output],
    items: Iterable[Item],
    address: str,
    *,
    get_fallback: Callable[[Item], Output] | None = None,
    workers: int | None = None,
    use_gpu: bool = False,
) -> Iterator[Output]:
    """Yield `function(item)` for each item in order, computed in other processes.

    Ray is never started here: its head node queries cloud metadata services whatever its settings.

    Args:
        function: A picklable function. Its exceptions are raised in the caller.
        items: Picklable arguments.
        address: That of a Ray cluster, "auto", or `LOCAL_ADDRESS` for local processes without Ray.
        get_fallback: Returns the output for an item whose worker died in every attempt.
        workers: The number of local processes. The default is one per core.
        use_gpu: Give each worker a GPU of its own.

    Raises:
        InputError: If the cluster or a GPU is unavailable; or, without `get_fallback`, if the
            worker of one item died in every attempt.
    """
    if address == "auto":  # Ray would read the same variable, and start a head node for "local".
        address = os.environ.get("RAY_ADDRESS") or address
    get_fallback = get_fallback or _raise_workers_died
    if address == LOCAL_ADDRESS:
        processes = _create_worker_processes(workers or get_cpu_count(), use_gpu)
        return _map_with_processes(function, items, processes, get_fallback=get_fallback)
    return _map_with_cluster(function, items, address, get_fallback=get_fallback, use_gpu=use_gpu)


def _raise_workers_died(item: object) -> NoReturn:
    raise InputError(f"{1 + MAX_RETRIES} workers died on one task, possibly out of memory")


def _create_worker_processes(worker_count: int, use_gpu: bool) -> list[WorkerProcess]:
    """Each worker has one GPU or one core, as on Ray. A worker starts on its first call."""
    if use_gpu:
        return [WorkerProcess({GPU_VARIABLE: name}) for name in _list_gpus()[:worker_count]]
    return [WorkerProcess({"OMP_NUM_THREADS": "1"}) for _ in range(worker_count)]


def _map_with_processes[Item, Output](
    function: Callable[[Item], Output],
    items: Iterable[Item],
    workers: list[WorkerProcess],
    *,
    get_fallback: Callable[[Item], Output],
) -> Iterator[Output]:
    idle_workers: SimpleQueue[WorkerProcess] = SimpleQueue()
    for worker in workers:
        idle_workers.put(worker)

    def call_with_retries(item: Item) -> Output:
        worker = idle_workers.get()
        try:
            for _ in range(1 + MAX_RETRIES):
                with suppress(WorkerDiedError):
                    return worker.call(function, item)
            return get_fallback(item)
        finally:
            idle_workers.put(worker)

    pool = ThreadPoolExecutor(len(workers))
    try:
        buffer_size = PENDING_ITEMS_PER_WORKER * len(workers)
        yield from pool.map(call_with_retries, items, buffersize=buffer_size)
    finally:
        # The workers are killed first, because the shutdown waits for the calls in progress.
        for worker in workers:
            worker.close()
        pool.shutdown(cancel_futures=True)


def _list_gpus() -> list[str]:
    """Return the value of `GPU_VARIABLE` that selects each GPU that this process may use."""
    with require_extra("train", "a GPU"):
        import torch
    gpu_count = torch.cuda.device_count()
    if not gpu_count:
        raise InputError("cannot use CUDA: this PyTorch finds no NVIDIA GPU")
    if GPU_VARIABLE in os.environ:
        return os.environ[GPU_VARIABLE].split(",")[:gpu_count]
    return [str(index) for index in range(gpu_count)]


def _map_with_cluster[Item, Output](
    function: Callable[[Item], Output],
    items: Iterable[Item],
    address: str,
    *,
    get_fallback: Callable[[Item], Output],
    use_gpu: bool,
) -> Iterator[Output]:
    with require_extra("cluster", "Ray"):
        import ray
    owns_connection = not ray.is_initialized()
    if owns_connection:
        try:
            ray.init(address, logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise InputError(
                f"{address}: cannot connect to a Ray cluster at this address"
            ) from error
    try:
        resources = ray.cluster_resources()
        if use_gpu and not resources.get("GPU"):
            raise InputError("cannot use CUDA: this Ray cluster has no GPU")
        make_remote: Any = ray.remote(max_retries=MAX_RETRIES, num_gpus=1 if use_gpu else 0)
        remote_function = make_remote(lambda item: function(item))  # Ray takes no callable object.
        submissions = ((item, remote_function.remote(item)) for item in items)
        cpu_count = int(max(1, resources.get("CPU", 1)))
        for item, reference in _prefetch(submissions, PENDING_ITEMS_PER_WORKER * cpu_count):
            try:
                yield ray.get(reference)
            except ray.exceptions.RayTaskError as error:
                raise error.cause from error
            except ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError:
                yield get_fallback(item)
    finally:
        if owns_connection:
            ray.shutdown()


def _prefetch[Item](items: Iterable[Item], buffer_size: int) -> Iterator[Item]:
    """Yield `items` in order, while staying `buffer_size` items ahead of the consumer."""
    buffer: deque[Item] = deque()
    for item in items:
        buffer.append(item)
        if len(buffer) > buffer_size:
            yield buffer.popleft()
    yield from buffer
