"""A busy gateway's loop turns slowly, so new connections must not cost a turn each."""

import asyncio
import select
import socket
from contextlib import ExitStack

import uvloop
from yarl import URL

from harness.gateways import in_process
from nexusgw import App

CONNECTIONS = 160


async def turns_to_answer_a_crowd(database):
    async with in_process(App(), database) as gateway:
        with ExitStack() as stack:
            address, turns = ("127.0.0.1", URL(gateway.url).port), 0
            crowd = [socket.create_connection(address) for _ in range(CONNECTIONS)]
            answered = select.poll()
            for connection in crowd:
                stack.enter_context(connection).sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
                answered.register(connection, select.POLLIN)
            while len(answered.poll(0)) < CONNECTIONS:
                await asyncio.sleep(0)
                turns += 1
            assert all(b" 200 " in connection.recv(100) for connection in crowd)
    return turns


async def test_many_connections_are_accepted_in_one_turn(tmp_path):
    crowd = turns_to_answer_a_crowd(f"sqlite:///{tmp_path}/gateway.db")
    assert await asyncio.to_thread(uvloop.run, crowd) < CONNECTIONS / 4
