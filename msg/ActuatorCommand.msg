# Several commands for one body. All of them are taken, or none.

# In lockstep, the stamp is the simulated time that this answers. Otherwise it is not read.
std_msgs/Header header

# Each is the end of a command topic, "<actuator>/<command>": "port/rpm", "rudder/rudder_angle".
string[] names

# One for each name. rpm is in revolutions per minute and pwm in microseconds; the rest is in SI.
float64[] values
