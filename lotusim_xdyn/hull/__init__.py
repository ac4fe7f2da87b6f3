"""A hull's mesh, its wetted surface and its hydrodynamic database."""
