# @package _global_
# Behavioural cloning: a policy fitted to the recorded keys.
model:
  _target_: lightning_modules.imitation.BehaviouralCloning
  hidden: 128
  learning_rate: 3.0e-3
  play_episodes: ${sizes.play_episodes}

data:
  batches:
    size: 512
    per_epoch: ${sizes.bc_batches}
