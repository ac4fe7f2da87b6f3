VesselCmd[] cmds
