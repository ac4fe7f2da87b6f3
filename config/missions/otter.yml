# A survey of three lines at 1.5 m/s.
body: otter
waypoints:
  - {north: 40, east: 0}
  - {north: 40, east: 15}
  - {north: 0, east: 15}
  - {north: 0, east: 30}
  - {north: 40, east: 30}
  - {north: 0, east: 0}
radius: 2.5 m
lookahead: 5 m
commands:
  wrench/surge: {constant: 120}
  wrench/yaw: {heading: 80, r: -40}
