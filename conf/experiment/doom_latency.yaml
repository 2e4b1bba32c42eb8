# @package _global_
# One method of latency compensation, on one link, against a scripted opponent in ViZDoom or real players (data.root).
defaults:
  - override /data: players
  - override /model: sor
  - override /callbacks: latency

name: doom_latency
pattern: left_right   # circle, zigzag or all
latency_ms: 200       # one way, from the server to the client
jitter_ms: 0
loss: 0
reorder: 0
update_hz: null       # every tic
uplink_ms: 0

test_only:
  - data.link
  - data.arena.pattern
  - data.arena.episodes.test
  - data.arena.shots_per_episode
  - data.arena.engine_hits
  - data.matches.hit_radius
  - model.play_episodes

trainer:
  max_epochs: ${sizes.epochs}

# Batches are for each epoch.
budgets:
  smoke:
    epochs: 2
    episodes: {train: 3, val: 2, test: 4}
    episode_s: 2
    drl:
      frame_size: [160, 20]
      frames: 4
      gaze: 0.15
      convolutions: [[8, 3, 2], [8, 3, 2], [8, 3, 2]]
      hidden: 32
      learning_rate: 1.0e-3
      batches: 10
    bc_batches: 10
    gail_batches: 5
    play_episodes: 2
  quick:
    epochs: 8
    episodes: {train: 200, val: 20, test: 50}
    episode_s: 4
    drl:
      frame_size: [320, 20]
      frames: 6
      gaze: 0.15
      convolutions: [[32, 3, 2], [48, 3, 2], [48, 3, 2]]
      hidden: 128
      learning_rate: 2.0e-3
      batches: 1000
    bc_batches: 400
    gail_batches: 100
    play_episodes: 30
  full:
    epochs: 40
    episodes: {train: 400, val: 40, test: 100}
    episode_s: 6
    drl:
      frame_size: [240, 180]
      frames: 4
      gaze: null
      convolutions: [[32, 8, 4], [64, 4, 2], [64, 3, 2]]
      hidden: 512
      learning_rate: 2.5e-4
      batches: 2500
    bc_batches: 1000
    gail_batches: 500
    play_episodes: 100
