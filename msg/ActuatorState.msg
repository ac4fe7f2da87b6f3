# Every command of one body, with the names and units of ActuatorCommand.

std_msgs/Header header
string[] names
float64[] commanded  # what was asked for
float64[] actual     # after saturation, rate limit and lag
bool[] saturated     # whether what was asked for is beyond a limit
