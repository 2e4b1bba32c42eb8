_target_: datamodules.drives.Drives
# KITTI odometry as downloaded; or a folder or bag of your own scans; or nothing, for simulated drives.
root: ${oc.env:KITTI_ROOT,null}

# KITTI's sequences.
train: [0, 1, 2, 3, 4, 5, 6, 8]
val: [7]
test: [9, 10]
allow_overlap: false

# Your own scans.
topic: null
sensor: null   # a preset; by default the one that the folder's layout implies

simulated:
  drives: ${sizes.drives}
  scans: ${sizes.scans}   # in each drive
  beams: [64]
  traffic: [0.0, 1.0, 1.0, 2.0]

sampling: ${oc.select:model.network.sampling,null}
augmentation:   # a random rigid motion of one scan: standard deviations for x, y and z
  shift_m: [0.5, 0.1, 0.05]
  turn_deg: [0.0, 0.0, 2.25]
gaps: [1]       # how many scans apart the two of a training pair may be
batch_size: 16
pairs_per_epoch: ${sizes.pairs_per_epoch}   # null: all of them
workers: null   # loading processes; by default none on the CPU, and up to 8 beside a GPU
seed: ${seed}
