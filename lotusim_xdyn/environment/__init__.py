"""The sea, the wind and the current."""
