"""The example autopilot: a node that takes a vessel round a mission's waypoints.

It answers each odometry message with one command that bears the same stamp, so it keeps to
simulated time at any speed, and it can drive the simulator in lockstep.
"""

import contextlib
import signal
from typing import Any

from lotusim_xdyn.cli.reporting import reporting
from lotusim_xdyn.errors import InputError


def main() -> int:
    with reporting("autopilot"):
        # Imported here, so that a missing library is reported like any other mistake.
        import rclpy
        from rclpy.experimental import EventsExecutor
        from rclpy.impl.implementation_singleton import rclpy_implementation as rcl
        from rclpy.signals import SignalHandlerOptions

        from lotusim_xdyn.ros.autopilot_node import Autopilot

        try:
            # With ROS's own handlers, it could not send a last command.
            rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        except (rcl.RCLError, rcl.UnknownROSArgsError) as error:
            raise InputError(f"ROS refuses the arguments: {error}") from None
        with contextlib.ExitStack() as stack:
            stack.callback(rclpy.shutdown)
            autopilot = Autopilot(rclpy.create_node("autopilot"))

            def leave(*_: Any) -> None:
                autopilot.done = True

            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, leave)
            executor = EventsExecutor()
            executor.add_node(autopilot.node)
            stack.callback(autopilot.stop)
            while not autopilot.done:
                executor.spin_once(0.1)
    return 0
