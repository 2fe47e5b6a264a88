"""The guard itself: which destinations it allows, and that it intercepts each kind of call."""

import ctypes

import pytest

# Addresses only its own listener, and prints the name of each call that succeeds.
CALLS_SCRIPT = """
import socket
from contextlib import suppress

with socket.socket(type=socket.SOCK_DGRAM) as listener:
    listener.bind(("127.0.0.1", 0))
    address = listener.getsockname()
    calls = {
        "connect": lambda client: client.connect(address),
        "sendto": lambda client: client.sendto(b"", address),
        "sendmsg": lambda client: client.sendmsg([b""], [], 0, address),
        "getaddrinfo": lambda client: socket.getaddrinfo("localhost", address[1]),
    }
    for name, call in calls.items():
        with socket.socket(type=socket.SOCK_DGRAM) as client, suppress(OSError):
            call(client)
            print(name)
"""
PARENT_SCRIPT = """
import subprocess, sys
subprocess.run([sys.executable, "-c", sys.argv[1]], check=True)
"""


def test_guard_allows_loopback_calls(guard, capfd):
    guard.run_python("-c", CALLS_SCRIPT)
    assert capfd.readouterr().out.split() == ["connect", "sendto", "sendmsg", "getaddrinfo"]
    assert guard.read_blocked_calls() == []


def test_guard_blocks_and_records_calls_of_grandchild_process(guard, capfd):
    guard.environment["NETWORK_GUARD_BLOCK_ALL"] = "1"
    guard.run_python("-c", PARENT_SCRIPT, CALLS_SCRIPT)
    assert capfd.readouterr().out == ""
    assert guard.read_blocked_calls() == [
        "connect 127.0.0.1",
        "sendto 127.0.0.1",
        "sendmsg 127.0.0.1",
        "getaddrinfo localhost",
    ]


@pytest.mark.parametrize(
    ("predicate_name", "text", "expected"),
    [
        ("is_loopback_ip", b"127.0.0.1", True),
        ("is_loopback_ip", b"::1", True),
        ("is_loopback_ip", b"::ffff:127.0.0.1", True),
        ("is_loopback_ip", b"192.0.2.1", False),
        ("is_loopback_ip", b"2001:db8::1", False),
        ("needs_dns_query", b"localhost", False),
        ("needs_dns_query", b"127.0.0.1", False),
        ("needs_dns_query", b"host.invalid", True),
    ],
)
def test_guard_classifies_destination(guard_library, predicate_name, text, expected):
    """The predicates only compare strings, and open no socket."""
    predicate = ctypes.CDLL(guard_library)[predicate_name]
    predicate.restype = ctypes.c_bool
    assert predicate(text) is expected
