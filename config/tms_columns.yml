# The logs of TMS Dynamics, for `lotusim-xdyn golden`. A load that a log lacks is left out.
axes: enu
z of: keel
time: Time
first time: 1e-6 s  # the loads at t = 0 are placeholders
states: {
  x: surge, y: sway, z: heave, phi: roll, theta: pitch, psi: yaw,
  u: vel_x, v: vel_y, w: vel_z, p: vel_xx, q: vel_yy, r: vel_zz,
}
loads:
  restoring: {Fx: Fr_x, Fy: Fr_y, Fz: Fr_z, Mx: Mr_x, My: Mr_y, Mz: Mr_z}
  damping: {Fx: Fd_x, Fy: Fd_y, Fz: Fd_z, Mx: Md_x, My: Md_y, Mz: Md_z}
  wind: {Fx: Fwd_x, Fy: Fwd_y, Fz: Fwd_z, Mx: Mwd_x, My: Mwd_y, Mz: Mwd_z}
  current: {Fx: Fc_x, Fy: Fc_y, Fz: Fc_z, Mx: Mc_x, My: Mc_y, Mz: Mc_z}
  squat: {Fz: Fsq_z}
