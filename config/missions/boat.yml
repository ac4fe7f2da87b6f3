# A figure of eight at 3 m/s.
body: boat
waypoints:
  - {north: 140, east: 0}
  - {north: 180, east: 90}
  - {north: 110, east: 160}
  - {north: 90, east: -120}
  - {north: 0, east: -130}
  - {north: 0, east: 0}
radius: 15 m
lookahead: 25 m
commands:
  propeller/rpm: {constant: 800}
  rudder/rudder_angle: {heading: -1.5, r: 2}
