# @package _global_
# Fit the forecaster to any game's tracks (data.root), and test it against a straight line on one link.
defaults:
  - doom_latency
  - override /data: forecasts
  - override /model: forecaster
  - override /budget: auto

name: forecast
pattern: all

trainer:
  precision: 32-true   # the features take differences of differences
  reload_dataloaders_every_n_epochs: 1

# Batches are for each epoch; little data takes fewer.
budgets:
  smoke: {epochs: 2, batches: 10}
  quick: {epochs: 6, batches: 200}
  full: {epochs: 10, batches: 900, episodes: {train: 400, val: 40, test: 100}}
