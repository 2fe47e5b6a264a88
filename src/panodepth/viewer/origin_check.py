"""Rejection of requests from other sites.

Browsers let any site open a WebSocket to the loopback address, and viser has no option to check a
request's origin. This module therefore depends on a detail of viser: it looks up
`websockets.asyncio.server.serve` when it starts a server, and passes it `process_request`.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import websockets.asyncio.server

LOOPBACK_HOSTNAMES = ("127.0.0.1", "localhost")


def is_request_allowed(host: str, origin: str | None) -> bool:
    """Return whether a request with these `Host` and `Origin` headers is from the viewer's page.

    The test of `host` prevents DNS rebinding. A browser sends no `Origin` when it loads the page.
    """
    own_origin = f"http://{host}"
    return urlsplit(own_origin).hostname in LOOPBACK_HOSTNAMES and origin in (None, own_origin)


@contextmanager
def install_origin_check() -> Iterator[threading.Event]:
    """Add the check to each websockets server that is created in the block.

    Yields:
        An event that is set when a server receives the check. If it stays unset, viser has changed
        how it starts its server, which is then unprotected.
    """
    server_module: Any = websockets.asyncio.server
    original_serve = server_module.serve
    installed = threading.Event()

    def serve_with_check(*arguments: Any, process_request: Any, **keywords: Any) -> Any:
        def check_request(connection: Any, request: Any) -> Any:
            if is_request_allowed(request.headers.get("Host", ""), request.headers.get("Origin")):
                return process_request(connection, request)
            return connection.respond(HTTPStatus.FORBIDDEN, "Only the viewer's page may connect.\n")

        installed.set()
        return original_serve(*arguments, process_request=check_request, **keywords)

    server_module.serve = serve_with_check
    try:
        yield installed
    finally:
        server_module.serve = original_serve
