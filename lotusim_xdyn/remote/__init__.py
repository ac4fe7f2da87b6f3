"""Forces, seas and controllers that run in another process, behind xdyn's gRPC services."""
