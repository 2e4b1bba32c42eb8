# @package _global_
# Any experiment, end to end, within a minute. The figures mean nothing.
budget:
  name: smoke
trainer:
  log_every_n_steps: 1
