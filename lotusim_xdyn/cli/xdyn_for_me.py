"""Serve model exchange: a client sends a body's state, and gets its derivative."""

from lotusim_xdyn.cli import flags, serving


def main() -> None:
    serving.serve_body(flags.DropInParser("xdyn-for-me", __doc__))
