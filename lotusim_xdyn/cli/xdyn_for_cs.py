"""Serve co-simulation: a client sends a body's state and a horizon, and gets its motion."""

from lotusim_xdyn.cli import flags, serving


def main() -> None:
    parser = flags.DropInParser("xdyn-for-cs", __doc__)
    flags.add_solver_flags(parser)
    serving.serve_body(parser)
