# A 5 m catamaran of 600 kg, steered by two propellers. It makes 4 m/s at 1500 rpm.
# It is no real craft: the hydrostatics are computed from the mesh, and the rest is estimated.
environment models:
  - model: no waves

bodies:
  - name: usv
    mesh: meshes/usv.stl
    # The origin is on the waterline, above the centre of buoyancy.
    position of body frame relative to mesh: {x: -0.376367 m, z: 0.0229324 m}
    dynamics:
      centre of inertia: {z: -0.2 m}
      rigid body inertia: [600, 600, 600, 490, 1000, 1400]
      added mass: [30, 400, 640, 640, 900, 650]
      hydrodynamic point: {z: 0.1 m}
    forces:
      - model: gravity
      - model: non-linear hydrostatic (exact)
      - model: non-linear Froude-Krylov
      - model: morison
        name: hull
        linear: [25, 100, 4100, 3900, 6100, 200]  # heave, roll and pitch: 0.3 of critical
        quadratic: [26, 900, 0, 0, 0, 2800]
        lift: [0, 250, 0, 0, 0, 500]
        least depth: 0.4 m
      - model: wind coefficients
        name: wind
        incidence: {values: [0, 30, 60, 90, 120, 150, 180], unit: deg}
        Cx: [0.8, 0.75, 0.45, 0, -0.4, -0.65, -0.7]
        Cy: [0, 0.55, 0.85, 0.9, 0.85, 0.55, 0]
        Cn: [0, -0.05, -0.04, 0.01, 0.06, 0.07, 0]
        frontal area: 0.9 m^2
        lateral area: 2.7 m^2
        length: 5 m
        midship: {x: 0.5 m}
        z of surge force: -0.35 m
        z of side force: -0.3 m
      - &propeller
        model: thruster
        name: port
        pose: {x: -1.8 m, y: -1 m, z: 0.45 m}
        diameter: 0.25 m
        shaft speed: {values: [-1500, 1500], unit: rpm}
        thrust: [-450 N, 750 N]
        zero-thrust pitch: 0.25 m
        response: {rpm: {lag: 0.3 s}}
      - <<: *propeller
        name: starboard
        pose: {x: -1.8 m, y: 1 m, z: 0.45 m}
      - model: thrust allocation
        name: wrench
        axes: [surge, yaw]
