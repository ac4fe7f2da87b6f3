"""Each force model alone on one body, beside the real xdyn, in CPU time

Both programs take RK4 steps and record the time and the model's wrench. xdyn's cost is the
difference between two runs of its command; ours is `Simulation.run`, so it leaves out writing the
file. The last column is the largest difference between the wrenches, over their peak. It is large
for the two controllers, whose laws are corrected here. The row `gravity` is the engine's own floor.
"""

import logging
import math
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks._corpus import CORPUS, Scenario, reference
from benchmarks.scenarios import figure

DT = 0.002
AT_G = "matrix at the center of gravity and projected in the body frame"
DAMPING = "damping matrix at the center of gravity projected in the body frame"


def si(unit: str, **values: float | list[float]) -> dict[str, Any]:
    """Quantities in xdyn's long form. Underscores in their names stand for spaces."""
    return {
        name.replace("_", " "): {"values" if isinstance(v, list) else "value": v, "unit": unit}
        for name, v in values.items()
    }


def pose(x: float, y: float, z: float, phi: float, theta: float, psi: float) -> dict[str, Any]:
    return {"frame": "b"} | si("m", x=x, y=y, z=z) | si("rad", phi=phi, theta=theta, psi=psi)


def diagonal(*values: float) -> dict[str, list[float]]:
    return {f"row {i + 1}": [v * (i == j) for j in range(6)] for i, v in enumerate(values)}


MIDSHIP = {"calculation point in body frame": si("m", x=0.7, y=0, z=-0.4)}
ANGLES = [0.0, 20, 45, 90, 135, 160, 180]
POLAR = {
    "name": "m", "angle command": "beta", **si("m^2", reference_area=2),
    "lift coefficient": [0, 0.9, 1.1, 0.1, -0.8, -0.6, 0],
    "drag coefficient": [0.02, 0.2, 0.8, 1.5, 0.9, 0.3, 0.05],
}  # fmt: skip
SHAFT = {
    "name": "m", "position of propeller frame": pose(-5, 0.2, 1, 0, 0.05, 0.03),
    "wake coefficient w": 0.2, "thrust deduction factor t": 0.15, "rotation": "clockwise",
    "relative rotative efficiency etaR": 0.98, **si("m", diameter=1),
}  # fmt: skip
SERIES = SHAFT | {"number of blades": 4, "blade area ratio AE/A0": 0.55}
RUDDER = {
    "position of rudder in body frame": si("m", x=-6, y=0.2, z=0.9),
    **si("m^2", rudder_area=1), **si("m", rudder_height=1.3),
}  # fmt: skip
MMG_SHAFT = SHAFT | MIDSHIP | {"k0": 0.29, "k1": -0.28, "k2": -0.14, "C0": -2, "C1": 2}
MMG_SHAFT |= {"C2": [1.1, 1.2]}
LATERAL = "v r vvv rvv vrr rrr phi phivv vphiphi phirr rphiphi"
DERIVATIVES = "R0 Xvv Xrr Xvr Xvvvv Xvphi Xrphi Xphiphi a b " + " ".join(
    axis + term for axis in "YN" for term in LATERAL.split()
)
MODELS: dict[str, dict[str, Any]] = {
    "gravity": {},
    "basic buoyancy": si("m^3", volume=3),
    "linear hydrostatics": si("m", z_eq=1) | si("rad", phi_eq=0.1, theta_eq=-0.1)
    | {"K row 1": [900, 20, 30], "K row 2": [10, 500, 7], "K row 3": [40, 5, 800]},
    "non-linear hydrostatic (fast)": {},
    "GM": {"name of hydrostatic force model": "non-linear hydrostatic (fast)"}
    | si("deg", roll_step=1),
    "linear damping": {DAMPING: diagonal(1, 2, 3, 4, 5, 6)},
    "quadratic damping": {DAMPING: diagonal(1, 2, 3, 4, 5, 6)},
    "resistance curve": si("m/s", speed=[-9.0, 0, 2, 5, 9])
    | si("N", resistance=[-900.0, 0, 50, 280, 900]),
    "Holtrop & Mennen": si("m", Lwl=4.2, Lpp=4, B=0.6, Ta=0.2, Tf=0.15, hb=0.06)
    | si("m^2", Abt=0.006, At=0.03, Sapp=0.05) | si("m^3", Vol=0.26)
    | {"lcb": -1.5, "Cm": 0.9, "Cwp": 0.78, "Cstern": -10, "1+k2": 2},
    "linear stiffness": {"name": "m", "stiffness matrix": diagonal(1, 2, 3, 4, 5, 6)},
    "constant force": {"frame": "NED"} | si("m", x=1, y=2, z=3) | si("N", X=1, Y=-2, Z=3)
    | si("N*m", K=4, M=5, N=-6),
    "maneuvering": {
        "name": "m", "reference frame": pose(1, 0.2, 0.3, 0.1, 0.2, 0.3), "commands": ["beta"],
        "U": "sqrt(u(t)^2+v(t)^2)", "Q": "0.5*rho*U^2", "d": "v(t)/U", "X": "Q*(0.1+d^2)",
        "Y": "Q*(d*abs(d)+sin(beta))", "Z": "g*z(t)", "K": "phi(t)", "M": "q(t)", "N": "Q*r(t)/U",
    },
    "wageningen B-series": SERIES,
    "Kt(J) & Kq(J)": SHAFT
    | {"J": [-2, 0, 0.5, 1, 2], "Kt": [0.5, 0.4, 0.2, 0, -0.5], "Kq": [0.06, 0.05, 0.03, 0, -0.05]},
    "propeller+rudder": SERIES | RUDDER | {"effective aspect ratio factor": 1.7}
    | {"lift tuning coefficient": 1.1, "drag tuning coefficient": 0.9},
    "MMG maneuvering": MIDSHIP | si("m", Lpp=12, T=1, GM=1e-4, zH=0.3)
    | {name: 0.1 + 0.09 * math.sin(i) for i, name in enumerate(DERIVATIVES.split())} | {"b": 1e-4},
    "MMG propeller": MMG_SHAFT,
    "MMG propeller+rudder": MMG_SHAFT | RUDDER | si("m", Lpp=12)
    | {"tR": 0.39, "aH": 0.31, "xH": -0.46, "lR": -0.71, "epsilon": 1.09, "kappa": 0.5}
    | {"gammaR": [0.4, 0.64], "effective aspect ratio": 1.8},
    "hydrodynamic polar": POLAR | si("deg", angle_of_attack=ANGLES)
    | {"position of calculation frame": pose(-2, 0.3, 4, 0.3, 0.1, 0.6)}
    | {"moment coefficient": POLAR["lift coefficient"][::-1]}
    | {"take waves orbital velocity into account": False},
    "aerodynamic polar": POLAR | MIDSHIP | si("deg", AWA=ANGLES),
    "Flettner rotor": POLAR | {"spin ratio": [0, 1, 2, 3, 4, 5, 6]} | si("m", length=9, diameter=1)
    | {"rotor position in body frame": si("m", x=1, y=0.5, z=-6)},
    "simple heading controller": {"name": "m", "ksi": 0.9} | si("s", Tp=300),
    "simple station-keeping controller": {"name": "m", "ksi_x": 0.9, "ksi_y": 0.8, "ksi_psi": 0.7}
    | {f"T_{axis}": {"value": 300, "unit": "s"} for axis in ("x", "y", "psi")},
}  # fmt: skip
MESHED = ("non-linear hydrostatic (fast)", "GM")


def cases() -> list[str]:
    return list(MODELS)


def document(case: str) -> dict[str, Any]:
    """A heavy body, so that one model alone keeps it in the range of that model's tables."""
    model = {"model": case} | MODELS[case]
    body = {
        "name": "b",
        "position of body frame relative to mesh": pose(0, 0, 0, 0, 0, 0),
        "initial position of body frame relative to NED": pose(3, -2, 0.5, 0.1, -0.05, 1.1),
        "initial velocity of body frame relative to NED": {"frame": "b"}
        | si("m/s", u=3, v=0.4, w=-0.19) | si("rad/s", p=0.003, q=-0.001, r=0.004),
        "dynamics": {
            "hydrodynamic forces calculation point in body frame": si("m", x=0.3, y=0.1, z=0.5),
            "centre of inertia": {"frame": "b"} | si("m", x=0, y=0, z=0),
            f"rigid body inertia {AT_G}": diagonal(1e8, 1e8, 1e8, 1e9, 1e9, 1e9),
            f"added mass {AT_G}": diagonal(1e3, 2e3, 3e3, 4e3, 5e3, 6e3),
        },
        "external forces": [model],
    }  # fmt: skip
    if case in MESHED:
        body["mesh"] = str(CORPUS / "data" / "test_ship.stl")
    orders = si("rad/s", rpm=[40.0]) | si("rad", beta=[0.2]) | si("1", **{"P/D": [1.0]})
    orders |= {"psi_co": {"values": [1.0], "unit": "rad"}}
    orders |= {key: {"values": [5.0], "unit": "m"} for key in ("x_co", "y_co")}
    name = model.get("name", case)
    columns = ["t", *(f"{key}({name},b,b)" for key in ("Fx", "Fy", "Fz", "Mx", "My", "Mz"))]
    return {
        "rotations convention": ["psi", "theta'", "phi''"],
        "environmental constants": si("m/s^2", g=9.81) | si("kg/m^3", rho=1025, air_rho=1.225)
        | si("m^2/s", nu=1.18e-6),
        "environment models": [
            {"model": "no waves"} | si("m", constant_sea_elevation_in_NED_frame=0),
            {"model": "uniform wind"} | si("m/s", velocity=9) | si("deg", direction=200),
        ],
        "bodies": [body],
        "commands": [{"name": "m", "t": [0]} | orders],
        "output": [{"format": "csv", "filename": "out.csv", "data": columns}],
    }  # fmt: skip


def measure(case: str, report: Callable[[str], None]) -> dict[str, str]:
    import numpy as np
    import yaml

    from lotusim_xdyn import Simulation

    content, steps = document(case), 200 if case in MESHED else 4000
    columns = content["output"][0]["data"]
    with tempfile.TemporaryDirectory(prefix="xdyn-bench-") as scratch:
        folder = Path(scratch)
        (folder / "in.yml").write_text(yaml.safe_dump(content))
        scenario = Scenario(folder, ["in.yml", "--dt", str(DT), "--tend", ""], steps, "out.csv")
        report("timing xdyn")
        short, long = (scenario.run(reference(), length).cpu for length in (1, steps + 1))
        theirs = np.loadtxt(folder / "out.csv", delimiter=",", skiprows=1)[: steps + 1, 1:]
        report("timing ours")
        logging.disable(logging.WARNING)  # a model alone is warned of what it lacks
        try:
            sim = Simulation.load(folder / "in.yml", dt=DT)
            start, costs = sim.snapshot(), []
            for _ in range(5):
                sim.restore(start)
                before = time.process_time()
                log = sim.run(5 * steps * DT, columns)
                costs.append((time.process_time() - before) / (5 * steps))
        finally:
            logging.disable(logging.NOTSET)
    ours = np.array([*log.values()]).T[: steps + 1, 1:]
    their_cost = (long - short) / steps
    return {
        "xdyn µs/step": figure(their_cost * 1e6),
        "our µs/step": figure(min(costs) * 1e6),
        "ratio": f"{figure(their_cost / min(costs))}×",
        "difference": f"{abs(ours - theirs).max() / abs(theirs).max():.0e}",
    }
