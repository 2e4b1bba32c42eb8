# Two GPUs of one machine share each batch. Set trainer.devices for more.
defaults:
  - gpu

devices: 2
