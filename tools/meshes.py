"""Write the meshes of the bundled vessels: `./run exec python tools/meshes.py`."""

from lotusim_xdyn.formats import stl
from lotusim_xdyn.formats.scenario import CONFIG
from lotusim_xdyn.hull.shapes import BUNDLED

for name, generate in BUNDLED.items():
    stl.write(CONFIG / "vessels" / "meshes" / f"{name}.stl", generate())
