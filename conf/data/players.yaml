_target_: datamodules.real_matches.matches_or_arena
root: null   # a folder with one CSV a match, or saved duels; without it, the arena's recordings
up: null     # the matches' vertical axis; z unless the data plainly disagrees, which is an error

link:
  latency_ms: ${latency_ms}
  jitter_ms: ${jitter_ms}
  loss: ${loss}
  reorder: ${reorder}
  update_hz: ${update_hz}
  uplink_ms: ${uplink_ms}
  seed: ${seed}

arena:
  pattern: ${pattern}
  episodes:   # of each pattern
    train: ${sizes.episodes.train}
    val: ${sizes.episodes.val}
    test: ${sizes.episodes.test}
  episode_s: ${sizes.episode_s}
  seed: 0
  shots_per_episode: 100
  engine_hits: true   # false: the geometric test, which needs no engine

matches:
  fold: 0   # 0, 1 or 2: which third of the levels is tested
  hit_radius: 16

batches: {}   # a method that learns says what it needs
