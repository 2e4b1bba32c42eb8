# checkpoints/last.ckpt, for resuming, and checkpoints/best.ckpt by `monitor`, from which the run's model/ is made.
checkpoint:
  _target_: callbacks.checkpoints.Checkpoints
  monitor: ???   # null: the model is the last epoch's
  mode: min
