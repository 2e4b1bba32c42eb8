defaults:
  - checkpoint

checkpoint:
  monitor: val/f1
  mode: max
report:
  _target_: callbacks.ground_report.GroundReport
