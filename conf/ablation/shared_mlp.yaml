# @package model.network
# A shared MLP in place of MBConv3D.
pyramid:
  block: shared_mlp
