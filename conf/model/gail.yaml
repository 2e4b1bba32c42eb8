# @package _global_
# A policy trained from scratch by PPO, against a discriminator that tells its moves from recorded ones.
model:
  _target_: lightning_modules.gail.AdversarialImitation
  hidden: 128
  learning_rate: 1.0e-3
  play_episodes: ${sizes.play_episodes}
  discriminator_learning_rate: 3.0e-3
  discount: 0.5
  trace_decay: 0.5
  clip_ratio: 0.2
  minibatches: 4

data:
  batches:
    size: 256
    per_epoch: ${sizes.gail_batches}
    clip_tics: 8   # the length of every episode
