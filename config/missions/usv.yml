# A figure of eight at 2.5 m/s, steering by the difference between the propellers.
body: usv
waypoints:
  - {north: 70, east: 0}
  - {north: 90, east: 45}
  - {north: 55, east: 80}
  - {north: 45, east: -60}
  - {north: 0, east: -65}
  - {north: 0, east: 0}
radius: 6 m
lookahead: 12 m
commands:
  port/rpm: {constant: 950, heading: 900, r: -900}
  starboard/rpm: {constant: 950, heading: -900, r: 900}
