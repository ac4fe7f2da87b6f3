# The wrench of each force model, about the origin of header.frame_id and in its axes.
# They add up to the body's total wrench.

std_msgs/Header header
string[] names
geometry_msgs/Wrench[] wrenches
