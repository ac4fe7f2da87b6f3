"""Three hours at sea in steps of 0.1 s, by the xdyn command, start-up included

The VLCC has restoring, damping, sectional current, wind, squat, its propeller and rudder, and mean
drift, slow drift and drift damping in 900 wave components. vlcc is its TMS file as it loads, with
RAOs on six axes; vlcc-excited has first-order loads on three of them instead, and two tugs.
The goal is under 20 s of CPU.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks._corpus import OURS, ROOT
from benchmarks._process import BenchmarkError, usage_of

VLCC = ROOT.parent / "shared" / "data" / "golden" / "vessel1.json"
DURATION, STEP = 3 * 3600, 0.1
WEATHER = """
environment models:
  - model: offshore waves
    depth: 40 m
    max rows: 900
    components:
      - {type: jonswap, Hs: 2 m, Tp: 10 s, from: 30 deg, spreading: true}
      - {type: jonswap, Hs: 1.5 m, Tp: 7 s, from: 290 deg, spreading: true}
  - {model: uniform wind, velocity: 15 m/s, direction: 200 deg}
  - {model: constant UW current, velocity: 1 kn, orientation: 120 deg}
  - {model: seabed, depth: 40 m}
commands:
  - {name: MAIN, rpm: 40 rpm}
  - {name: LEME_PRINCIPAL, beta: 10 deg}
output:
  - {format: csv, filename: track.csv, data: [t, x(vessel1), y(vessel1), psi(vessel1)]}
"""


def cases() -> list[str]:
    return ["vlcc", "vlcc-excited", "station-keeping"]


def measure(case: str, report: Callable[[str], None]) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*OURS.command, *_inputs(case, folder), "--dt", str(STEP), "--tend"]
        report("warming up")
        usage_of([*command, "1"], folder)
        report("running")
        usage = usage_of([*command, str(DURATION)], folder)
    return {
        "CPU (s)": f"{usage.cpu:.1f}",
        "µs a step": f"{1e6 * usage.cpu * STEP / DURATION:.0f}",
        "× real time": f"{DURATION / usage.cpu:,.0f}",
        "memory (MB)": f"{usage.memory:.0f}",
    }


def _inputs(case: str, folder: Path) -> list[str | Path]:
    import yaml

    from lotusim_xdyn.formats.tms_vessel import as_yaml

    if case == "station-keeping":
        (folder / "output.yml").write_text("output: [{format: csv, filename: x.csv, data: [t]}]")
        return ["station_keeping", "output.yml"]
    if not VLCC.exists():
        raise BenchmarkError(f"needs {VLCC}")
    (folder / "weather.yml").write_text(WEATHER)
    if case == "vlcc":
        return [VLCC, "weather.yml"]
    scenario = yaml.safe_load(as_yaml(VLCC))
    forces = scenario["bodies"][0]["forces"]
    next(f for f in forces if f["model"] == "wave loads")["motion"] = ["surge", "sway", "yaw"]
    for name, x in (("bow", 170), ("stern", -170)):
        forces.append({"model": "tug", "name": name, "fairlead": {"x": x}, "bollard pull": 6e5})
    (folder / "vlcc.yml").write_text(yaml.safe_dump(scenario))
    return ["vlcc.yml", "weather.yml"]
