"""xdyn's gRPC services, compiled from the `.proto` files when first used, and serving them."""

import functools
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from lotusim_xdyn.errors import SimulatorError, import_extra

PROTO = Path(__file__).parent / "proto"
MAX_MESSAGE_BYTES = 64 * 2**20
MAX_CALLS = 1000  # at once


def grpc() -> Any:
    return import_extra("grpc", "servers")


@functools.cache
def messages() -> SimpleNamespace:
    """Every message class, by name: `messages().ForceResponse`."""
    protoc = import_extra("grpc_tools.protoc", "servers")
    from google.protobuf import descriptor_pb2, message_factory

    with tempfile.TemporaryDirectory() as folder:
        compiled = Path(folder, "descriptors")
        sources = sorted(path.name for path in PROTO.glob("*.proto"))
        protoc.main(["protoc", f"-I{PROTO}", f"--descriptor_set_out={compiled}", *sources])
        files = descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file
    # These go in a pool of their own, or they would clash with stubs that a user has generated.
    return SimpleNamespace(**message_factory.GetMessages(files))


def methods(service: str) -> dict[str, tuple[Any, Any]]:
    """The request and response classes of each method."""
    classes = vars(messages())
    found = messages().States.DESCRIPTOR.file.pool.FindServiceByName(service).methods
    return {m.name: (classes[m.input_type.name], classes[m.output_type.name]) for m in found}


def host_and_port(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


@contextmanager
def serving(service: str, servicer: Any, port: int, address: str = "127.0.0.1") -> Iterator[int]:
    """Answer with the methods of `servicer`, each taking a request and a context.

    It yields the port, which the system chooses if `port` is 0.
    """
    handlers = {
        name: grpc().unary_unary_rpc_method_handler(
            getattr(servicer, name), request.FromString, response.SerializeToString
        )
        for name, (request, response) in methods(service).items()
        if hasattr(servicer, name)
    }
    server = grpc().server(
        ThreadPoolExecutor(MAX_CALLS),
        [grpc().method_handlers_generic_handler(service, handlers)],
        maximum_concurrent_rpcs=MAX_CALLS,
        # By default a second server would bind the same port, and take half of the clients.
        options=[("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES)],
    )
    try:
        port = server.add_insecure_port(where := host_and_port(address, port))
    except RuntimeError:
        raise SimulatorError(
            f"cannot listen on {where}: the port is in use, or the address is not this machine's"
        ) from None
    server.start()
    try:
        yield port
    finally:
        server.stop(None).wait()
