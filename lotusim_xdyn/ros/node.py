"""The `xdyn` node's command."""

import logging
import signal
import sys
from typing import Any

from lotusim_xdyn.cli.reporting import reporting
from lotusim_xdyn.errors import InputError, require


def main() -> int:
    with reporting("lotusim-xdyn node"):
        # Imported here, so that a missing library is reported like any other mistake.
        import rclpy
        from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
        from rclpy.signals import SignalHandlerOptions

        if {"-h", "--help"} & set(sys.argv[1:2]):
            print("usage: lotusim-xdyn node [--ros-args -p NAME:=VALUE ...]; see docs/node.md")
            return 0
        try:
            # ROS's own handlers would end the context in the middle of a step.
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        except (rcl.RCLError, rcl.UnknownROSArgsError) as error:
            raise InputError(f"ROS refuses the arguments: {error}") from None
        try:
            for stray in rclpy.utilities.remove_ros_args()[1:]:
                require(False, f"unexpected '{stray}'; write --ros-args -p NAME:=VALUE")
            _serve()
        finally:
            rclpy.shutdown()
    return 0


def _serve() -> None:
    from rclpy.node import Node
    from rclpy.parameter import Parameter

    from lotusim_xdyn.ros import loop, startup

    # This node is the clock, so it never listens to one.
    node = Node("xdyn", parameter_overrides=[Parameter("use_sim_time", value=False)])
    logger = logging.getLogger("lotusim_xdyn")
    logger.addHandler(_RosLog(node.get_logger()))
    logger.propagate = False
    host = startup.make_host(node)

    def quit_after_step(*_: object) -> None:
        host.quitting = True

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, quit_after_step)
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
