# A square at a Froude number of 0.2.
body: wigley
waypoints:
  - {north: 30, east: 0}
  - {north: 30, east: 30}
  - {north: 0, east: 30}
  - {north: 0, east: 0}
radius: 4 m
lookahead: 7 m
commands:
  propeller/rpm: {constant: 1000}
  rudder/rudder_angle: {heading: -1.5, r: 1.5}
