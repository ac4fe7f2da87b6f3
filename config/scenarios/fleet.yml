# A survey party in one sea: a catamaran, an ROV under it, and three AUVs abreast.

environment models:
  - model: no waves
  - {model: seabed, depth: 30 m}

fleet:
  - vessel: usv
  - vessel: rov
    initial position: {y: 5 m}
  - vessel: auv
    count: 3
    columns: 3
    spacing: 15 m
    initial position: {x: 20 m, y: -15 m}
