# Cylinder3D with its published grid, widths and learning rate. It needs a GPU.
defaults:
  - cylinder3d

network:
  cylinder: {rings: 480, sectors: 360, layers: 32, radius_m: 50.0, half_height_m: 3.0}
  point_widths: [64, 128, 256, 256]
  widths: [32, 64, 128, 256, 512]
optimizer:
  lr: 1.0e-3
