# A 60 m barge of 3936 t holds its place, heading north, in wind, current, a swell and a wind sea.
# It is no real craft. tools/barge.py computes its added mass, RAOs and drift with Capytaine; the
# wind, current and damping coefficients are estimated.
environment models:
  - model: offshore waves
    max rows: 900
    components:
      - {type: jonswap, Hs: 2 m, Tp: 12 s, from: 300 deg, gamma: 5, spreading: true, s max: 50}
      - {type: jonswap, Hs: 1.5 m, Tp: 7.5 s, from: 30 deg, spreading: true}
  - {model: uniform wind, velocity: 12 m/s, direction: 210 deg}  # from 30°
  - {model: constant UW current, velocity: 1 kn, orientation: 140 deg}

bodies:
  - name: barge
    mesh: barge/barge.stl  # only to be seen. The origin is G, on the waterline at midship
    dynamics:
      rigid body inertia: [3.936e6, 3.936e6, 3.936e6, 1.234e8, 8.856e8, 8.856e8]
      added mass: [5.35e5, 2.47e6, 1.26e7, 5.79e7, 1.93e9, 5.79e8]  # at 0.2 rad/s
    forces:
      - {model: linear restoring, name: restoring, stiffness matrix: [0, 0, 9.653e6, 1.255e8, 2.815e9, 0]}
      - model: decaying damping
        name: damping
        potential: [0, 0, 5e6, 3e7, 1e9, 0]
        linear: [5e3, 2e4, 0, 0, 0, 6e6]
        decay: 0.5
      - model: wave loads
        name: waves
        database: barge/barge.4
        motion: [surge, sway, heave, roll, pitch, yaw]
      - model: sectional current
        name: current
        incidence: {values: [0, 30, 60, 90, 120, 150, 180], unit: deg}
        Cx: [0.2, 0.19, 0.11, 0, -0.11, -0.19, -0.2]
        Cy: [0, 0.45, 0.85, 1, 0.85, 0.45, 0]
        Cn: [0, -0.06, -0.06, 0, 0.06, 0.06, 0]
        length: 60 m
        z of keel: 4 m
        z of surge force: 2 m
        z of side force: 2 m
      - model: wind coefficients
        name: wind
        incidence: {values: [0, 30, 60, 90, 120, 150, 180], unit: deg}
        Cx: [0.9, 0.85, 0.5, 0, -0.5, -0.85, -0.9]
        Cy: [0, 0.55, 0.85, 0.9, 0.85, 0.55, 0]
        Cn: [0, -0.07, -0.06, 0, 0.06, 0.07, 0]
        frontal area: 48 m^2
        lateral area: 180 m^2
        length: 60 m
        z of surge force: -1.5 m
        z of side force: -1.5 m
      - &thruster
        model: thruster
        name: port
        pose: {x: -27 m, y: -5 m, z: 5.5 m}
        diameter: 2.2 m
        shaft speed: {values: [-270, 270], unit: rpm}
        thrust: [-150 kN, 150 kN]
        response: {rpm: {lag: 1.5 s}}
      - {<<: *thruster, name: starboard, pose: {x: -27 m, y: 5 m, z: 5.5 m}}
      - {<<: *thruster, name: bow, pose: {x: 25 m, z: 5.5 m, psi: 90 deg}}
      - {<<: *thruster, name: stern, pose: {x: -22 m, z: 5.5 m, psi: 90 deg}}
      - {model: thrust allocation, name: wrench, axes: [surge, sway, yaw]}
    sensors:
      - model: imu
      - {model: gnss, pose: {z: -8 m}}

# The controllers see the slow motion only, as through an ideal wave filter. Surge stands for north
# and sway for east, so keep the heading near 0.
setpoints:
  - {north: 0 m, east: 0 m, heading: 0 deg}

controllers:
  - {
      type: PID, name: north, dt: 0.2 s, setpoint: north, state weights: {x: 1},
      command: wrench(surge), gains: {Kp: 4.5e4, Ki: 500, Kd: 8e5},
    }
  - {
      type: PID, name: east, dt: 0.2 s, setpoint: east, state weights: {y: 1},
      command: wrench(sway), gains: {Kp: 6.4e4, Ki: 700, Kd: 1.15e6},
    }
  - {
      type: PID, name: heading, dt: 0.2 s, setpoint: heading, state weights: {psi: 1},
      command: wrench(yaw), gains: {Kp: 2.1e7, Ki: 2.5e5, Kd: 3.2e8},
    }
