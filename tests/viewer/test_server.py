import contextlib
import http.client
import socket
from http import HTTPStatus
from unittest.mock import Mock

import pytest
import viser
import websockets.asyncio.server
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from panodepth import InputError
from panodepth.viewer import server
from panodepth.viewer.origin_check import install_origin_check, is_request_allowed


@pytest.fixture
def busy_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.fixture(scope="module")
def viewer_port():
    running_server = server.start_server(8381)
    yield running_server.get_port()
    running_server.stop()


def test_busy_port_is_skipped(busy_port):
    assert server.find_free_port(busy_port) > busy_port


def test_no_free_port_is_reported(busy_port, monkeypatch):
    monkeypatch.setattr(server, "MAX_PORT", busy_port)
    with pytest.raises(InputError, match=f"no port from {busy_port}"):
        server.start_server(busy_port)


@pytest.mark.parametrize(
    ("host", "origin", "expected"),
    [
        ("127.0.0.1:8080", None, True),
        ("localhost:8080", "http://localhost:8080", True),
        ("127.0.0.1:8080", "http://127.0.0.1:9000", False),
        ("127.0.0.1:8080", "null", False),
        ("site.invalid:8080", "http://site.invalid:8080", False),
        ("", None, False),
    ],
)
def test_origin_check_allows_only_own_page(host, origin, expected):
    assert is_request_allowed(host, origin) is expected


def test_websocket_from_other_origin_is_rejected(viewer_port):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{viewer_port}", origin="https://site.invalid", proxy=None)


@pytest.mark.parametrize(
    ("host", "expected_status"),
    [("localhost", HTTPStatus.OK), ("site.invalid", HTTPStatus.FORBIDDEN)],
)
def test_page_is_served_only_for_loopback_host_header(viewer_port, host, expected_status):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", viewer_port)) as connection:
        connection.request("GET", "/", headers={"Host": f"{host}:{viewer_port}"})
        assert connection.getresponse().status == expected_status


def test_origin_check_restores_websockets():
    original_serve = websockets.asyncio.server.serve
    with install_origin_check():
        assert websockets.asyncio.server.serve is not original_serve
    assert websockets.asyncio.server.serve is original_serve


def test_server_without_origin_check_is_stopped(monkeypatch):
    server_class = Mock()  # never calls websockets
    monkeypatch.setattr(viser, "ViserServer", server_class)
    with pytest.raises(RuntimeError, match="cannot install the origin check"):
        server.start_server(8381)
    server_class.return_value.stop.assert_called_once()
