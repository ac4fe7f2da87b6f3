"""How every command reports: messages on stderr, and no traceback for a user's mistake."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from lotusim_xdyn.errors import SimulatorError

INTERRUPTED = 130
_FOR_ROS = "source ROS 2 and a workspace in which rosdep and colcon have installed lotusim_xdyn"


@contextmanager
def reporting(program: str, debug: bool = False) -> Iterator[None]:
    """Import the engine inside this block, so that a missing library is reported too."""
    # Our matrices are tiny: idle BLAS threads would only cost start-up time and CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many lasting objects, which the collector would walk over and over.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logging.basicConfig(format=f"{program}: %(message)s")
    logging.getLogger("lotusim_xdyn").setLevel(logging.INFO)
    if debug:
        yield
        return
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except SimulatorError as error:
        sys.exit(f"{program}: error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"{program}: error: {place}{error.strerror or error}")
    except MemoryError:
        sys.exit(f"{program}: error: out of memory; use a smaller scenario, or fewer outputs")
    except ModuleNotFoundError as error:
        is_ros = (error.name or "").endswith(("rclpy", "_msgs", "_interfaces", ".msg", ".srv"))
        remedy = _FOR_ROS if is_ros else "install the package's dependencies with pip"
        sys.exit(
            f"{program}: error: {sys.executable} lacks the module '{error.name}'; start this "
            f"command with './run exec', or {remedy}"
        )
