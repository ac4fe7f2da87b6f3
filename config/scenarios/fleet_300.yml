# Three hundred ROVs, rov_1 to rov_300, on a grid of five metres.

environment models:
  - model: no waves
  - {model: seabed, depth: 30 m}

fleet:
  - {vessel: rov, count: 300, columns: 20, spacing: 5 m}
