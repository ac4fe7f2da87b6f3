# A vehicle whose sea, fin and autopilot each run in a process of their own.
environment models:
  - {model: grpc, url: "127.0.0.1:50051", amplitude: 0.5, omega: 1.0}
bodies:
  - name: auv
    initial position: {z: 5 m}
    initial velocity: {u: 1.5 m/s}
    dynamics:
      rigid body inertia: [80, 80, 80, 2, 24, 24]
      added mass: [5, 70, 70, 0.3, 16, 16]
    forces:
      - model: linear damping
        damping matrix: [0, 200, 200, 5, 60, 60]
      - {model: grpc, url: "127.0.0.1:50052", name: fin, x: -1.0, area: 0.02}
setpoints:
  - {t: [0], heading: {values: [30], unit: deg}}
controllers:
  - {type: grpc, url: "127.0.0.1:50053", name: autopilot, Kp: 0.6, Kd: 0.1}
