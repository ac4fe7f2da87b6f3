"""Gymnasium environments. Importing this package registers them."""

from lotusim_xdyn.errors import import_extra

EPISODE_STEPS = 1000

for _task in ("StationKeeping", "PathFollowing"):
    import_extra("gymnasium", "learn").register(
        f"{_task}-v0",
        entry_point=f"{__name__}.environments:MarineEnv",
        vector_entry_point=f"{__name__}.environments:MarineVectorEnv",
        max_episode_steps=EPISODE_STEPS,
        kwargs={"task": _task},
    )
