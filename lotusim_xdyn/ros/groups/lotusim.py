"""LOTUSim's `vessel_cmd_array` and `poses`, where its messages are installed."""

import logging
from typing import Any

import numpy as np
import orjson
from std_msgs.msg import Header

from lotusim_xdyn.errors import InputError, require
from lotusim_xdyn.ros.craft import Craft, Inlet
from lotusim_xdyn.ros.groups.commands import Commands
from lotusim_xdyn.ros.host import Group, Host
from lotusim_xdyn.ros.topics import Fields

log = logging.getLogger(__name__)

_TOPIC = "vessel_cmd_array"
_MAX_TEXT = 2**16
_MAX_WARNINGS = 20
# LOTUSim turns the body's axes as it does the world's, so a model's bow is its +Y.
_SWAPPED, _SIGNS = [1, 0, 2, 4, 3, 5, 6], np.array([1, 1, -1, 1, 1, -1, 1])


class Lotusim(Group):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self._poses, self._unknown = None, set[str]()
        try:
            from lotusim_msgs.msg import VesselCmdArray, VesselPositionArray
        except ModuleNotFoundError:
            return
        self._poses = host.topics.add("poses", VesselPositionArray, host.state_rate)
        self._inlet = Inlet(host.node, _TOPIC, VesselCmdArray, self._receive)

    def rearrange(self) -> None:
        if self._poses:
            from lotusim_msgs.msg import VesselPosition, VesselPositionArray

            vessels = [VesselPosition(vessel_name=name) for name in self.host.crafts]
            message = VesselPositionArray(header=Header(frame_id="world"), vessels=vessels)
            self._poses.carry(message, self._fields)

    def _fields(self) -> Fields:
        import pymap3d

        ned = self.host.ned
        places = pymap3d.ned2geodetic(*ned[:, :3].T, *self.sim.origin) if len(ned) else ()
        return {
            "vessels.pose": (ned[:, _SWAPPED] * _SIGNS).ravel(),
            "vessels.geo_point": np.transpose(places).ravel(),
        }

    def _receive(self, message: Any) -> None:
        (commands,) = (group for group in self.host.groups if isinstance(group, Commands))
        for command in message.cmds:
            try:
                craft = self._craft(command.vessel_name)
                commands.order_signals(craft, self._signals(craft, command.cmd_string))
            except InputError as error:
                commands.reject(_TOPIC, error)

    def _craft(self, name: str) -> Craft:
        if name:
            return self.host.find(name[:200])
        require(len(self.host.crafts) == 1, "it needs a 'vessel_name'; 'entity' is Gazebo's own")
        return next(iter(self.host.crafts.values()))

    def _signals(self, craft: Craft, text: str) -> dict[str, float]:
        require(len(text) <= _MAX_TEXT, f"'cmd_string' is over {_MAX_TEXT:,} characters")
        try:
            signals = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            raise InputError(f"'cmd_string' is not JSON with finite numbers: {error}") from None
        require(isinstance(signals, dict), "'cmd_string' must be a JSON object")
        for name, value in signals.items():
            require(type(value) in (int, float), f"{name!r:.80} is {value!r:.80}, not a number")
        # LOTUSim's scripts give every thruster a pitch and a rudder angle.
        for name in signals.keys() - craft.body.commands.keys() - self._unknown:
            if len(self._unknown) < _MAX_WARNINGS:
                self._unknown.add(name)
                log.warning(
                    "%s: '%s' has no command %.80r; it is ignored", _TOPIC, craft.name, name
                )
        return {name: float(v) for name, v in signals.items() if name in craft.body.commands}
