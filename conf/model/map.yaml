_target_: lightning_modules.odometry.ClassicOdometry
method: map
