from hypothesis import HealthCheck, settings

# Seeded and quick. The first example may wait for the compiler, so there is no deadline.
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
