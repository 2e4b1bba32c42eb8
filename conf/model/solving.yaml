# @package _global_
# The network that solves for the pose. The shipped `network` is this one.
model:
  _target_: lightning_modules.learned_odometry.LearnedOdometry
  network:
    design: solving
    sampling:
      points: 12288
      range_m: 60.0
      voxel_m: 0.25
      ground: thin   # the road is what fixes height, pitch and roll
      segmenter: geometric
    pyramid:
      points: [2048, 512, 128]
      neighbours: [16, 16, 16]
      widths: [16, 16, 32]
      first_radius_m: 1.5
      block: mbconv
    width: 48
    surface_neighbours: 16
    stages:
      - {points: 512, level: 1, neighbours: 6, tolerance_m: 1.0}
      - {points: 1024, level: 0, neighbours: 4, tolerance_m: 0.3}
      - {points: 2048, level: 0, neighbours: 4, tolerance_m: 0.1}
  loss:
    level_weights: [0.05, 0.2, 0.8]
    s_x: -3.0
    s_q: -7.0
  start_from: null   # a run's folder, or `network` for the shipped weights, to fine-tune
  optimizer:
    _target_: torch.optim.Adam
    _partial_: true
    lr: 6.0e-3
  scheduler:
    _target_: torch.optim.lr_scheduler.CosineAnnealingLR
    _partial_: true
    T_max: ${trainer.max_epochs}

trainer:
  gradient_clip_val: 1.0

data:
  simulated:
    beams: [64, 64, 32, 16]
    traffic: [0.0, 1.0, 2.0, 3.0, 4.0]
  augmentation:
    shift_m: [0.05, 0.05, 0.02]
    turn_deg: [0.2, 0.2, 1.0]
    elevation_deg: 0.1
    range_m: 0.02
    remount: true
    noise_m: 0.02
    guess_shift_m: [0.7, 0.3, 0.1]
    guess_turn_deg: [0.6, 0.6, 2.0]
  gaps: [1, 1, 2]
  batch_size: 8
