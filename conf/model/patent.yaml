# The patent's odometry network, on its published schedule.
_target_: lightning_modules.learned_odometry.LearnedOdometry
network:
  design: regressing
  sampling:
    points: 8192
    range_m: 30.0
    voxel_m: 0.2
    ground: remove
    segmenter: ${if:${equal:${budget.name},full},network,geometric}   # or a ground_seg run's folder
  pyramid:
    points: [2048, 1024, 256, 64]
    neighbours: [32, 32, 16, 16]
    widths: [16, 32, 64, 128]
    first_radius_m: 0.75
    block: mbconv
  width: 64
  flow_neighbours: [16, 8, 6]
  refinement: true
  mask: true
loss:
  level_weights: [0.8, 0.4, 0.2]
  s_x: 0.0
  s_q: -2.5
start_from: null   # a run's folder, to fine-tune its weights
optimizer:
  _target_: torch.optim.Adam
  _partial_: true
  lr: 1.0e-3
scheduler:
  _target_: torch.optim.lr_scheduler.StepLR
  _partial_: true
  step_size: 10
  gamma: 0.5
