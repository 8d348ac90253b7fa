"""Names and ports that no other test, in this process or another, is using."""

import random
import secrets
import socket

# Below the kernel's range for outgoing connections, so that none of those takes one of ours.
_PORTS = range(11_000, 31_000)
_random = random.SystemRandom()
_reservations = []


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(5)}"


def free_port(*offsets):
    """A free TCP port, such that the port plus each offset is free too."""
    while True:
        port = _random.choice(_PORTS)
        if all(_reserve(port + offset) for offset in (0, *offsets)):
            return port


def _reserve(port):
    """The UDP port of the same number is held as a lock, for as long as this process lives."""
    lock = socket.socket(type=socket.SOCK_DGRAM)
    try:
        lock.bind(("127.0.0.1", port))
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        lock.close()
        return False
    _reservations.append(lock)
    return True


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
