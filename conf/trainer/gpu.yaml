defaults:
  - auto

accelerator: cuda
