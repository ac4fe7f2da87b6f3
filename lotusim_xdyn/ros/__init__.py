"""The ROS 2 front."""
