# A wide circuit at the design speed. The ship is unstable on course.
body: kvlcc2
waypoints:
  - {north: 70, east: 0}
  - {north: 110, east: 50}
  - {north: 70, east: 100}
  - {north: -40, east: 100}
  - {north: -70, east: 40}
  - {north: 0, east: 0}
radius: 12 m
lookahead: 20 m
commands:
  propeller/rpm: {constant: 650}
  propeller/rudder_angle: {heading: -2, r: 12}
