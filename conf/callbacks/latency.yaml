defaults:
  - checkpoint

checkpoint:
  monitor: ${oc.select:best_by.monitor,val/error}
  mode: ${oc.select:best_by.mode,min}
report:
  _target_: callbacks.latency_report.LatencyReport
