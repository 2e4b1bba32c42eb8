# checkpoints/best.ckpt by `monitor`, from which the run's model/ is made.
checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  monitor: ???
  mode: min
  filename: best
  enable_version_counter: false
# checkpoints/last.ckpt, for resuming. `save_last` above would write it only when the best one changes.
last_checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  filename: last
  save_on_train_epoch_end: true
  enable_version_counter: false
progress:
  _target_: pytorch_lightning.callbacks.TQDMProgressBar
  refresh_rate: 10
