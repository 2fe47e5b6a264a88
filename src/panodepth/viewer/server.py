"""A viser server on the loopback address."""

import contextlib
import io
import socket

import viser

from ..errors import InputError, check_range
from .origin_check import install_origin_check

HOST = "127.0.0.1"
MAX_PORT = 65535


def find_free_port(first_port: int) -> int:
    """Return the first free port from `first_port`. viser's own search hangs if there is none.

    Raises:
        InputError: If `first_port` is out of range, or no port is free.
    """
    check_range("port", first_port, 1, MAX_PORT)
    for port in range(first_port, MAX_PORT + 1):
        with contextlib.suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise InputError(f"no port from {first_port} to {MAX_PORT} is free on {HOST}")


def start_server(first_port: int) -> viser.ViserServer:
    """Start a server that rejects requests from other sites, on `find_free_port(first_port)`.

    Raises:
        RuntimeError: If the installed version of viser bypasses the origin check.
    """
    port = find_free_port(first_port)
    suppress_banner = contextlib.redirect_stdout(io.StringIO())
    with suppress_banner, install_origin_check() as installed:
        server = viser.ViserServer(HOST, port, label="panodepth", verbose=False)
    if not installed.is_set():
        server.stop()
        raise RuntimeError(f"cannot install the origin check in viser {viser.__version__}")
    server.gui.configure_theme(control_width="large", show_logo=False, show_share_button=False)
    server.gui.main_panel.dock_right()
    return server
