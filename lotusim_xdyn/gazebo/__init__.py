"""Gazebo as a view of the engine: it draws the bodies and the sea, and carries cameras."""
