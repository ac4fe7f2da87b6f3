"""Bodies, solvers, constraints, actuators and controllers."""
