# @package _global_
# Cylinder3D learns the ground, from SemanticKITTI or with no data.root from simulated scans.
defaults:
  - override /data: labelled_scans
  - override /model: cylinder3d
  - override /callbacks: ground
  - override /budget: auto

name: ground_seg
test_only: [data.test, data.workers, data.most_scans.test, data.simulated.scans.test]

trainer:
  max_epochs: ${sizes.epochs}

budgets:
  smoke:
    epochs: 2
    examples_per_epoch: 16
    wedge_deg: 90
    simulated_scans: {train: 4, val: 2, test: 2}
    most_scans: {val: 2, test: 2}
  quick:
    epochs: 6
    examples_per_epoch: 600
    wedge_deg: 90
    simulated_scans: {train: 120, val: 10, test: 20}
    most_scans: {val: 20, test: 100}
  shipped:
    epochs: 8
    examples_per_epoch: 1600
    wedge_deg: 90
    simulated_scans: {train: 400, val: 15, test: 40}
    most_scans: {val: 50, test: 300}
  full:
    epochs: 40
    examples_per_epoch: 16000
    wedge_deg: 360
    simulated_scans: {train: 5000, val: 200, test: 500}
    most_scans: {val: 400, test: null}
