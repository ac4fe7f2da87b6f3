"""The tools of `lotusim-xdyn`. Each module is one, with `add_arguments` and `run`."""
