# Two processes share each batch.
defaults:
  - cpu

devices: 2
