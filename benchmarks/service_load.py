"""Requests to a service on this machine's loopback, from one thread, for a bounded time."""

import asyncio
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

HOST = "127.0.0.1"
LENGTH = re.compile(rb"content-length: (\d+)")
SECONDS_FOR_AN_ANSWER = 10


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)  # of each request that was answered
    failures: int = 0
    elapsed: float = 0.0


def run_load(
    port: int,
    targets: Iterator[str],
    goes_on: Callable[[float], bool],
    connections: int,
    rate: float | None = None,
) -> Tally:
    """With a `rate`, a request's time counts from when it was due, so a stall hides no delay."""
    tally, began = Tally(), time.perf_counter()
    numbered = enumerate(targets)

    async def caller() -> None:
        reader, writer = await asyncio.open_connection(HOST, port)
        while goes_on(time.perf_counter() - began):
            number, target = next(numbered)
            due = began + number / rate if rate else time.perf_counter()
            if rate:
                await asyncio.sleep(due - time.perf_counter())
            try:
                async with asyncio.timeout(SECONDS_FOR_AN_ANSWER):
                    writer.write(f"GET {target} HTTP/1.1\r\nHost: {HOST}\r\n\r\n".encode())
                    head = await reader.readuntil(b"\r\n\r\n")
                    body = await reader.readexactly(int(LENGTH.search(head)[1]))
            except (OSError, EOFError):
                tally.failures += 1
                writer.close()
                reader, writer = await asyncio.open_connection(HOST, port)
                continue
            if head.startswith(b"HTTP/1.1 200") and b'"items":[]' not in body:
                tally.seconds.append(time.perf_counter() - due)
            else:
                tally.failures += 1
        writer.close()

    async def everyone() -> None:
        await asyncio.gather(*(caller() for _ in range(connections)))

    asyncio.run(everyone())
    tally.elapsed = time.perf_counter() - began
    return tally
