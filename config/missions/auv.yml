# Dive, fly a box at two depths, and surface. Left to itself, the vehicle is unstable.
body: auv
waypoints:
  - {north: 100, east: 0, depth: 5}
  - {north: 100, east: 80, depth: 12}
  - {north: 0, east: 80, depth: 12}
  - {north: 0, east: 0, depth: 0}
radius: 10 m
lookahead: 20 m
commands:
  propeller/rpm: {constant: 1525}
  rudder/rudder_angle: {heading: -0.5, r: 1, v: -2}
  planes/rudder_angle: {constant: 0.04, depth: 0.1, theta: 0.8, q: 1, w: 2}
