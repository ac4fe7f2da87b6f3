# A box at 0.5 m/s, changing depth on the way. The thrusters also keep the vehicle level.
body: rov
waypoints:
  - {north: 12, east: 0, depth: 5}
  - {north: 12, east: 12, depth: 9}
  - {north: 0, east: 12, depth: 9}
  - {north: 0, east: 0, depth: 5}
radius: 0.8 m
lookahead: 2 m
commands:
  wrench/surge: {constant: 42}
  wrench/sway: {v: -60}
  wrench/heave: {depth: 25, w: -30}
  wrench/roll: {phi: -4, p: -1.2}
  wrench/pitch: {theta: -8, q: -1.2}
  wrench/yaw: {heading: 2.5, r: -1.8}
