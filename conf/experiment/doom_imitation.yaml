# @package _global_
# A policy learns to play like the arena's opponent, or like real players (data.root). It then plays in the engine,
# and is scored as a compensator.
defaults:
  - doom_latency
  - override /model: bc

name: doom_imitation
pattern: all
