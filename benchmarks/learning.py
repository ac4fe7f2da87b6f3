"""Gymnasium environments, with random actions and their resets, on all cores

Unless a case's name says otherwise, it has 4,096 rov environments and the default options: a
random sea, current and parameters, and one step of 0.02 s by Heun's method for each action. CPU
time is that of all threads. MarineGym publishes 250,000 steps a second on a GPU.
"""

import time
from collections.abc import Callable
from typing import Any

CASES: dict[str, dict[str, Any]] = {
    "learn-station": {},
    "learn-path": {"id": "PathFollowing-v0"},
    "learn-calm": {"sea_states": [0]},
    "learn-sea-state-3": {"sea_states": [3]},
    "learn-rk4": {"solver": "rk4"},
    "learn-64": {"num_envs": 64},
    "learn-usv-256": {"vessel": "usv", "num_envs": 256},
}
STEPS = 1100  # so that every episode ends at least once


def cases() -> list[str]:
    return list(CASES)


def measure(case: str, report: Callable[[str], None]) -> dict[str, str]:
    import gymnasium

    options = {"id": "StationKeeping-v0", "num_envs": 4096, "vessel": "rov"} | CASES[case]
    name = f"lotusim_xdyn.envs:{options.pop('id')}"
    report("compiling")
    gymnasium.make_vec(name, **options | {"num_envs": 1, "variants": 1})
    report("building")
    started = time.perf_counter()
    envs = gymnasium.make_vec(name, **options)
    envs.reset(seed=0)
    built = time.perf_counter() - started
    envs.action_space.seed(0)
    actions = [envs.action_space.sample() for _ in range(32)]
    report("stepping")
    ended, started, cpu = 0, time.perf_counter(), time.process_time()
    for step in range(STEPS):
        _, _, terminated, truncated, _ = envs.step(actions[step % len(actions)])
        ended += int((terminated | truncated).sum())
    seconds, cpu, steps = (
        time.perf_counter() - started,
        time.process_time() - cpu,
        STEPS * envs.num_envs,
    )
    return {
        "steps/s": f"{steps / seconds:,.0f}",
        "CPU µs/step": f"{cpu / steps * 1e6:.2f}",
        "cores used": f"{cpu / seconds:.1f}",
        "resets": f"{ended:,}",
        "built in, s": f"{built:.1f}",
    }
