defaults:
  - checkpoint

checkpoint:
  monitor: val/error_m
estimate:
  _target_: callbacks.time_estimate.TimeEstimate
report:
  _target_: callbacks.odometry_report.OdometryReport
