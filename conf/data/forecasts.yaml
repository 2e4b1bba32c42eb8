defaults:
  - players

_target_: datamodules.forecasts.Forecasts
root: null          # a CSV, or a folder with one CSV a match; without it, the arena's recordings
pretraining: null   # a folder with more play in the same game, of another kind
up: null            # the vertical axis; z unless the data plainly disagrees, which is an error
matches:
  folds: 5          # every fifth level is tested,
  fold: 0           # from this one on; null trains on them all
batches:
  size: 512
  per_epoch: ${sizes.batches}
