"""xdyn's co-simulation and model-exchange servers, and our sea as a service."""
