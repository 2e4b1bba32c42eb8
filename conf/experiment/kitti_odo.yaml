# @package _global_
# LiDAR odometry on KITTI, on your own scans, or with no data.root on simulated drives.
defaults:
  - override /data: drives
  - override /model: patent
  - override /callbacks: odometry
  - override /budget: auto

name: kitti_odo
test_only: [data.test, data.workers, data.simulated.drives.test, data.simulated.scans.test]

trainer:
  max_epochs: ${sizes.epochs}

# `drives` and `scans` are the simulator's.
budgets:
  smoke:
    epochs: 2
    pairs_per_epoch: 32
    drives: {train: 1, val: 1, test: 1}
    scans: {train: 8, val: 4, test: 50}
  quick:
    epochs: 20
    pairs_per_epoch: 640
    drives: {train: 120, val: 9, test: 3}
    scans: {train: 16, val: 9, test: 300}
  shipped:
    epochs: 14
    pairs_per_epoch: 1200
    drives: {train: 420, val: 24, test: 3}
    scans: {train: 8, val: 5, test: 150}
  full:
    epochs: 60
    pairs_per_epoch: null
    drives: {train: 400, val: 30, test: 6}
    scans: {train: 50, val: 30, test: 1000}
