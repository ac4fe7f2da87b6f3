"""The `xdyn` command."""

import argparse

from lotusim_xdyn.cli.reporting import reporting


def main() -> None:
    parser = argparse.ArgumentParser(prog="xdyn")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--dt", type=float, required=True)
    parser.add_argument("--tstart", type=float, default=0.0)
    parser.add_argument("--tend", type=float, default=0.0)
    parser.add_argument("-s", "--solver", default="rk4")
    parser.add_argument("-o", "--output")
    parser.add_argument("-d", "--debug", action="store_true")
    options = parser.parse_intermixed_args()
    with reporting("xdyn", options.debug):
        from lotusim_xdyn.formats import results
        from lotusim_xdyn.simulation import Simulation

        sim = Simulation.load(
            options.files, dt=options.dt, solver=options.solver, start_time=options.tstart
        )
        if options.output:
            filename, names = options.output, sorted(sim.variables)
        else:
            filename, names = sim.scenario.outputs[0].filename, [*sim.scenario.outputs[0].data]
        recorder = sim.recorder(names)
        with open(filename, "wb") as file:
            results.write_header(file, [variable.name for variable in recorder.variables])
            for rows in sim.stream(options.tend, recorder):
                results.write_rows(file, rows)
