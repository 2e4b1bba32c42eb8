# Cylinder3D, at a size that trains on two cores.
_target_: lightning_modules.ground_segmentation.GroundSegmentation
network:
  cylinder:
    rings: 128
    sectors: 160
    layers: 32
    radius_m: 64.0
    half_height_m: 4.0   # above and below the ground near the sensor
  point_widths: [16, 16]
  widths: [16, 16, 32, 32, 48]
optimizer:   # its rate warms up, then falls to zero along a cosine
  _target_: torch.optim.AdamW
  _partial_: true
  lr: 5.0e-3
  weight_decay: 0.02
  fused: true
