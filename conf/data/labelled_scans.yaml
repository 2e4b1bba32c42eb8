_target_: datamodules.labelled_scans.LabelledScans
# SemanticKITTI as downloaded: KITTI odometry's scans with the labels unpacked over them. Or nothing, for simulated scans.
root: null

# Its sequences. 09 and 10 are the odometry's test, so they may neither train nor validate.
train: [0, 1, 2, 3, 4, 5, 6, 7]
val: [8]
test: [9, 10]
most_scans: ${sizes.most_scans}   # to validate and test on, evenly spaced; null: all

simulated:
  scans: ${sizes.simulated_scans}   # each of a place of its own
  beams: [64, 32, 64, 16, 64]       # taken in turn
  train_columns: 1100               # about half a real sweep's: training thins the points anyway

network: ${model.network}
wedge_deg: ${sizes.wedge_deg}   # how much of a scan's circle an example is; narrow ones make a cheap batch varied
batch_size: 4
examples_per_epoch: ${sizes.examples_per_epoch}
workers: null   # loading processes; by default none on the CPU, and up to 8 beside a GPU
seed: ${seed}
