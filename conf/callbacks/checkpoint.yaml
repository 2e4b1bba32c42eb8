# checkpoints/last.ckpt, and checkpoints/best.ckpt by `monitor`, from which the run's model/ is made.
checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: ???
  mode: min
  filename: best
  save_last: true
  enable_version_counter: false
progress:
  _target_: pytorch_lightning.callbacks.TQDMProgressBar
  refresh_rate: 10
