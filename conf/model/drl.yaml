# @package _global_
# A dueling Q-network guesses the opponent's action from depth frames.
model:
  _target_: lightning_modules.drl.DeepQLearning
  frame_size: ${sizes.drl.frame_size}   # width, height; the paper's is [240, 180]
  frames: ${sizes.drl.frames}
  gaze: ${sizes.drl.gaze}               # the share of the width and height that is seen, around the opponent; null: all
  convolutions: ${sizes.drl.convolutions}   # each one's channels, kernel and stride
  hidden: ${sizes.drl.hidden}
  reward: {right_on_change: 10.0, right: 0.0, wrong: -1.0}
  discount: 0.5
  target_every: 200   # steps between copies to the target network
  learning_rate: ${sizes.drl.learning_rate}

data:
  batches:
    size: 64
    per_epoch: ${sizes.drl.batches}
    frames: ${model.frames}
    frame_size: ${model.frame_size}

best_by: {monitor: val/reward, mode: max}
