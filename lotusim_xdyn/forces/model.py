"""What a force model is: a declaration of parameters that builds an object with a `wrench`.

The object is a `@compiled` NamedTuple, or any plain Python object. Besides `wrench`, it and any
part given to `Setup.add` may have these methods, which the engine calls if they exist:

    drive(t)             writes commands, from the time, the orders and the memory alone; it has
                         run for the date of each evaluation and of each `accept`. If it ignores
                         the time too, add a field `steady = True`: it may then run only once a step
    prepare(body)        in each evaluation, before any `wrench`: work that models share
    accept(body, dt)     once after each step, and with dt = 0 when a body is placed: the only
                         place to change `Setup.memory`
    sense(body, linear, angular)
                         after `accept`, with the rates of (u, v, w) and (p, q, r)
    in_sea(sea)          in Python, when the sea changes: returns the object to use from then on

An evaluation may be repeated or thrown away, so it must depend only on the body, the commands
and the memory.
"""

from dataclasses import dataclass
from typing import ClassVar, Protocol

from lotusim_xdyn.forces.body import Body
from lotusim_xdyn.forces.commands import Response
from lotusim_xdyn.forces.setup import Setup
from lotusim_xdyn.numerics.vectors import Wrench
from lotusim_xdyn.parameters import Chosen, Family, key

FORCES = Family("forces", "model", "lotusim_xdyn.forces", "lotusim_xdyn.remote.force")
_WHOLE_LOADS = ("weight", "Froude-Krylov", "diffraction", "radiation")  # roles that one model fills


class Force(Protocol):
    def wrench(self, body: Body) -> Wrench:
        """In body axes, about the body origin."""


@dataclass(frozen=True, eq=False)
class ForceModel(Chosen):
    families = (FORCES,)
    role: ClassVar[str] = ""  # "weight", "hydrostatics", "Froude-Krylov": for checks across models
    name: str = key("name", "", "Names its outputs; by default, the model's name", default="")

    def build(self, setup: Setup) -> Force:
        raise NotImplementedError

    def review(self, others: list["ForceModel"], setup: Setup) -> None:
        """Refuse, or warn of, a combination with the body's other models that is wrong."""
        for other in others:
            if other.role == self.role and self.role in _WHOLE_LOADS:
                setup.warn(f"'{other.kind}' gives the {self.role} load too, so it counts twice")


@dataclass(frozen=True, eq=False)
class ActuatorModel(ForceModel):
    """A force model that takes commands."""

    name: str = key("name", "", "Names its commands and outputs")
    response: dict[str, Response] = key(
        "response", "", "Limits and lag, for each command", default={}
    )
