"""Setting up Lightning and the process for a run."""

import ctypes
import logging
import os
import platform
import tempfile
from pathlib import Path

import cv2
import lightning
import torch
from lightning.pytorch.callbacks import RichProgressBar
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.strategies import DDPStrategy

from ..errors import ParameterError
from .checkpoints import AtomicCheckpointIO, PeriodicCheckpoint

RENDEZVOUS_ENV_VAR = "PANODEPTH_RENDEZVOUS"
RECOMPILE_LIMIT = 32  # graphs for one function; the default is 8
M_TRIM_THRESHOLD = -1  # options of glibc's mallopt
M_MMAP_THRESHOLD = -3
RETAINED_MEMORY_BYTES = 2**30  # the value of both options; larger than any one tensor


class LoopbackDDP(DDPStrategy):
    """The processes rendezvous through a file. PyTorch's default store listens on every address."""

    def setup_distributed(self) -> None:
        self.set_world_ranks()
        if not torch.distributed.is_initialized():
            torch.distributed.init_process_group(
                self._get_process_group_backend(),
                Path(os.environ[RENDEZVOUS_ENV_VAR], "store").as_uri(),
                world_size=self.world_size,
                rank=self.global_rank,
            )
        super().setup_distributed()


def create_trainer(
    checkpoint_path: Path,
    checkpoint_io: AtomicCheckpointIO,
    *,
    save_seconds: float,
    device_count: int,
) -> lightning.Trainer:
    """Raises `ParameterError` if there are GPUs, but fewer than `device_count`."""
    gpu_count = torch.cuda.device_count()
    if 0 < gpu_count < device_count:
        raise ParameterError("devices", device_count, f"at most {gpu_count}, the number of GPUs")
    if device_count > 1:
        _prepare_rendezvous()
    if gpu_count:
        _configure_cuda()
    for name in "lightning.pytorch", "lightning.fabric":
        logging.getLogger(name).setLevel(logging.WARNING)
    return lightning.Trainer(
        accelerator="cuda" if gpu_count else "cpu",
        devices=device_count,
        # Most buffers are large constant tables.
        strategy=LoopbackDDP(broadcast_buffers=False) if device_count > 1 else "auto",
        use_distributed_sampler=False,
        precision="bf16-mixed" if has_bf16() else "32-true",
        benchmark=bool(gpu_count),
        max_epochs=-1,
        logger=CSVLogger(checkpoint_path.parent, name="logs", flush_logs_every_n_steps=20),
        log_every_n_steps=1,
        callbacks=[PeriodicCheckpoint(checkpoint_path, save_seconds), RichProgressBar()],
        plugins=[checkpoint_io],
        enable_checkpointing=False,
        enable_model_summary=False,
    )


def is_secondary_process() -> bool:
    """Whether Lightning started this process, for a device other than the first."""
    return os.environ.get("LOCAL_RANK", "0") != "0"


def has_bf16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def retain_freed_memory() -> None:
    """glibc otherwise returns each large tensor to the kernel, and page-faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        for option in M_TRIM_THRESHOLD, M_MMAP_THRESHOLD:
            ctypes.CDLL("libc.so.6").mallopt(option, RETAINED_MEMORY_BYTES)


def _prepare_rendezvous() -> None:
    """Set the environment variables that the other devices' processes inherit."""
    if RENDEZVOUS_ENV_VAR not in os.environ:
        os.environ[RENDEZVOUS_ENV_VAR] = tempfile.mkdtemp()
        for name in "GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME":
            os.environ.setdefault(name, "lo0" if platform.system() == "Darwin" else "lo")


def _configure_cuda() -> None:
    torch.set_float32_matmul_precision("high")
    torch._dynamo.config.suppress_errors = True  # without a working compiler, run uncompiled
    torch._dynamo.config.recompile_limit = RECOMPILE_LIMIT
    cv2.setNumThreads(1)  # inherited by the processes that load samples
