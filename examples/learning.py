"""Learn to hold the rov on station, by the cross-entropy method and nothing but NumPy.

Each environment tries its own linear policy. The best tenth gives the next generation.
"""

import argparse

import gymnasium
import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--policies", type=int, default=1024)
parser.add_argument("--generations", type=int, default=20)
options = parser.parse_args()

STEPS = 400
envs = gymnasium.make_vec("lotusim_xdyn.envs:StationKeeping-v0", num_envs=options.policies)
# Each of the six actions sees one error and one speed: x and u for surge, and so on.
ERRORS, SPEEDS = [0, 1, 2, 6, 5, 4], [8, 9, 10, 11, 12, 13]
mean, spread, random = np.zeros(12), np.full(12, 0.2), np.random.default_rng(0)

for generation in range(options.generations):
    gains = random.normal(mean, spread, (options.policies, 12))
    seen, _ = envs.reset(seed=generation)
    earned, going = np.zeros(options.policies), np.ones(options.policies, bool)
    for _ in range(STEPS):
        actions = gains[:, :6] * seen[:, ERRORS] + gains[:, 6:] * seen[:, SPEEDS]
        seen, rewards, terminated, _, _ = envs.step(actions)
        earned += rewards * going
        going &= ~terminated
    best = gains[np.argsort(earned)[-options.policies // 10 :]]
    mean, spread = best.mean(axis=0), best.std(axis=0) + 0.01
    print(f"generation {generation}: {earned.mean() / STEPS:.2f} a step, out of 1")
