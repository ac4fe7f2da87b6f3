"""Questions asked of a vessel: its stability, its trials, the fit of its parameters."""
