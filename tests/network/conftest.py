"""Runs child processes under `guard.c`."""

import os
import platform
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

# The tests' own process has these, from importing panodepth. A user's shell does not.
OPT_OUT_VARIABLES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "RAY_USAGE_STATS_ENABLED")


@dataclass
class NetworkGuard:
    environment: dict[str, str]
    log_path: Path
    home_directory: Path

    def start_python(self, *arguments, **options):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def run_python(self, *arguments):
        with self.start_python(*arguments) as process:
            assert process.wait() == 0

    def read_blocked_calls(self):
        return self.log_path.read_text().splitlines()


@pytest.fixture(scope="session")
def guard_library(tmp_path_factory):
    if platform.libc_ver()[0] != "glibc" or not shutil.which("cc"):
        pytest.skip("needs glibc and a C compiler")
    library = tmp_path_factory.mktemp("guard") / "guard.so"
    source = Path(__file__).with_name("guard.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return library


@pytest.fixture
def guard(guard_library, tmp_path):
    log_path = tmp_path / "blocked.log"
    log_path.touch()
    home_directory = tmp_path / "home"
    home_directory.mkdir()
    environment = {
        name: value
        for name, value in os.environ.items()
        # A proxy on loopback would hide the destination of a request.
        if name not in (*OPT_OUT_VARIABLES, "RAY_ADDRESS") and not name.lower().endswith("_proxy")
    }
    environment |= {
        "LD_PRELOAD": str(guard_library),
        "NETWORK_GUARD_LOG": str(log_path),
        "HOME": str(home_directory),
        "XDG_CACHE_HOME": str(home_directory),
    }
    return NetworkGuard(environment, log_path, home_directory)
