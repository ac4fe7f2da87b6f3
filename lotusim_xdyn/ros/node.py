"""The `xdyn` node's command."""

import logging
import sys
from typing import Any

from lotusim_xdyn.reporting import reporting
from lotusim_xdyn.ros.process import on_interrupt, ros_context


def main() -> int:
    if {"-h", "--help"} & set(sys.argv[1:2]):
        print("usage: lotusim-xdyn node [--ros-args -p NAME:=VALUE ...]; see docs/node.md")
        return 0
    with reporting("lotusim-xdyn node"), ros_context():
        _serve()
    return 0


def _serve() -> None:
    from rclpy.node import Node
    from rclpy.parameter import Parameter

    from lotusim_xdyn.ros import loop, startup

    # A simulator is the clock, so it never listens to one.
    node = Node("xdyn", parameter_overrides=[Parameter("use_sim_time", value=False)])
    is_shadow = node._parameter_overrides.get("shadow", Parameter("shadow")).value is True
    if is_shadow:
        node.destroy_node()
        node = Node("xdyn")
    logger = logging.getLogger("lotusim_xdyn")
    logger.addHandler(_RosLog(node.get_logger()))
    logger.propagate = False
    if is_shadow:
        from lotusim_xdyn.ros import shadow

        shadow.run(node)
        return
    host = startup.make_host(node)

    def quit_after_step() -> None:
        host.quitting = True

    on_interrupt(quit_after_step)
    try:
        host.begin()
        logger.info("%s, in steps of %g s", startup.describe(host), host.sim.dt)
        loop.run(host)
    finally:
        host.end()


class _RosLog(logging.Handler):
    """Sends the engine's messages to the console and to `/rosout`."""

    def __init__(self, logger: Any) -> None:
        super().__init__()
        self._logger = logger

    def emit(self, record: logging.LogRecord) -> None:
        # rclpy ties a severity to each line that logs.
        if record.levelno >= logging.ERROR:
            self._logger.error(record.getMessage())
        elif record.levelno >= logging.WARNING:
            self._logger.warning(record.getMessage())
        else:
            self._logger.info(record.getMessage())
