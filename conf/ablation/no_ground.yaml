# @package model.network
# Without ground segmentation.
sampling:
  ground: keep
