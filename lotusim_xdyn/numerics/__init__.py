"""Vectors, frames, tables, fast elementary functions and the compiled dispatch."""
