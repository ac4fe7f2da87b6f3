"""A co-simulation round trip beside an echo of the same bytes, on the same library

The vessel is auv-propeller, one step a request, with the server in another process. Pairs are
ours / the echo's. A cost is the CPU time of both ends; a delay is the median on the client's clock.
A chained request starts where the last reply ended, LOTUSim's repeats its time, and a repeated one
starts a new run. Last, 100 clients steer differently at once;
each must get the bytes that it gets alone.
"""

import json
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from benchmarks._corpus import ROOT, staged
from benchmarks._process import BenchmarkError

DT, REQUESTS, BATCH, CLIENTS = 0.02, 1000, 50, 100
START = dict.fromkeys("t x y z u v w p q r qr qi qj qk".split(), 0.0)  # noqa: SIM905
START |= {"z": 20.0, "u": 1.2, "v": 0.15, "p": 0.1, "r": -0.08, "qr": 0.8, "qk": 0.6}

Exchange = Callable[[bytes], bytes]


class WebSocket:
    flags = ()

    @contextmanager
    def connect(self, address: str) -> Iterator[Exchange]:
        from websockets.sync.client import connect

        def exchange(request: bytes) -> bytes:
            connection.send(request, text=True)
            return connection.recv(decode=False)

        with connect(f"ws://{address}", compression=None, proxy=None) as connection:
            yield exchange

    def encode(self, state: dict[str, float], commands: dict[str, float]) -> bytes:
        return json.dumps({"Dt": DT, "states": [state], "commands": commands}).encode()

    def last_state(self, reply: bytes) -> dict[str, float]:
        columns = json.loads(reply)
        return {name: columns[name][-1] for name in START}

    def echo(self) -> None:
        from websockets.sync.server import serve

        def answer(connection: Any) -> None:
            for message in connection:
                connection.send(message)

        with serve(answer, "127.0.0.1", 0, compression=None) as server:
            print(f"serving on 127.0.0.1:{server.socket.getsockname()[1]}", file=sys.stderr)
            server.serve_forever()


class Grpc:
    flags = ("--grpc",)

    @contextmanager
    def connect(self, address: str) -> Iterator[Exchange]:
        import grpc

        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            yield channel.unary_unary("/Cosimulation/step_quaternion")

    def encode(self, state: dict[str, float], commands: dict[str, float]) -> bytes:
        from lotusim_xdyn.remote.protocol import messages

        states = {name: [value] for name, value in state.items()}
        request = messages().CosimulationRequestQuaternion(Dt=DT, states=states, commands=commands)
        return request.SerializeToString()

    def last_state(self, reply: bytes) -> dict[str, float]:
        from lotusim_xdyn.remote.protocol import messages

        last = messages().CosimulationResponse.FromString(reply).last_state
        return {name: getattr(last, name) for name in START}

    def echo(self) -> None:
        import grpc

        answer = grpc.unary_unary_rpc_method_handler(lambda request, _: request)
        handler = grpc.method_handlers_generic_handler("Cosimulation", {"step_quaternion": answer})
        server = grpc.server(ThreadPoolExecutor(), [handler])
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        print(f"serving on 127.0.0.1:{port}", file=sys.stderr)
        server.wait_for_termination()


TRANSPORTS = {"WebSocket": WebSocket(), "gRPC": Grpc()}
FOLLOWERS = {
    "chained": dict,
    "LOTUSim": lambda last: last | {"t": 20.0},
    "repeated": lambda _: START,
}


def cases() -> list[str]:
    return list(TRANSPORTS)


@contextmanager
def server(*arguments: Any) -> Iterator[tuple[str, int]]:
    """Start a Python program, and yield the address that it announces, and its process."""
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True) as child:
        try:
            line = ""
            for line in child.stderr or ():
                if announced := re.search(r"serving.* on (127\.0\.0\.1:\d+)$", line):
                    yield announced[1], child.pid
                    return
            raise BenchmarkError(line.strip() or "the server did not start")
        finally:
            child.terminate()


def drive(
    transport: Any, exchange: Exchange, count: int, rpm: float, follow: Any = dict
) -> list[tuple[bytes, bytes]]:
    state, talk = START, []
    for _ in range(count):
        request = transport.encode(state, {"propeller(rpm)": rpm})
        talk.append((request, exchange(request)))
        state = follow(transport.last_state(talk[-1][1]))
    return talk


def round_trips(requests: list[bytes], exchanges: dict[int, Exchange]) -> dict[str, str]:
    """Ours and the echo, by their processes, take turns, so that a busy spell falls on both."""
    import psutil

    def used(pid: int) -> float:
        return sum(psutil.Process(pid).cpu_times()[:2])

    costs = {pid: -used(pid) for pid in exchanges}
    delays: dict[int, list[float]] = {pid: [] for pid in exchanges}
    for first in range(0, len(requests), BATCH):
        for pid, exchange in exchanges.items():
            costs[pid] -= time.process_time()
            for request in requests[first : first + BATCH]:
                start = time.perf_counter()
                exchange(request)
                delays[pid].append(time.perf_counter() - start)
            costs[pid] += time.process_time()
    return {
        "cost": compared(*((cost + used(pid)) / len(requests) for pid, cost in costs.items())),
        "delay": compared(*map(statistics.median, delays.values())),
    }


def compared(ours: float, echo: float) -> str:
    return f"{ours * 1e6:.0f} / {echo * 1e6:.0f} µs = {ours / echo:.2f}×"


def agreeing(transport: Any, address: str) -> int:
    def client(number: int, barrier: threading.Barrier) -> list[tuple[bytes, bytes]]:
        with transport.connect(address) as exchange:
            barrier.wait(60)
            return drive(transport, exchange, 10, 30.0 + number)

    alone = [client(number, threading.Barrier(1)) for number in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        together = pool.map(client, range(CLIENTS), [threading.Barrier(CLIENTS)] * CLIENTS)
        return sum(a == b for a, b in zip(alone, together, strict=True))


def measure(case: str, report: Callable[[str], None]) -> dict[str, str]:
    transport, row = TRANSPORTS[case], {}
    with staged("auv-propeller") as scenario, ExitStack() as stack:
        arguments = (scenario.folder / "input.yml", "--dt", str(DT), "-p", "0", *transport.flags)
        address, pid = stack.enter_context(server(ROOT / "scripts" / "xdyn-for-cs", *arguments))
        echo_address, echo_pid = stack.enter_context(server("-m", __name__, case))
        with transport.connect(address) as ours, transport.connect(echo_address) as echo:
            for name, follow in FOLLOWERS.items():
                report(f"timing {name} requests")
                requests = [sent for sent, _ in drive(transport, ours, REQUESTS, 62.8, follow)]
                figures = round_trips(requests, {pid: ours, echo_pid: echo})
                row[name] = "\n".join(f"{what} {figure}" for what, figure in figures.items())
        report(f"running {CLIENTS} clients")
        if (same := agreeing(transport, address)) != CLIENTS:
            raise BenchmarkError(f"only {same} of {CLIENTS} clients got what they get alone")
    return row | {"as if alone": f"{same} of {CLIENTS}"}


if __name__ == "__main__":
    TRANSPORTS[sys.argv[1]].echo()
