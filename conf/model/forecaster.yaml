# Predicts how a player's thrust will change, from its motion, the level and the other players.
_target_: lightning_modules.forecast.Forecast
width: 64
depth: 2
dropout: 0.25   # for an hour or so of play; with hours more, 0 does as well
learning_rate: 4.0e-3
weight_decay: 0.15
start_from: null   # forecaster-doom, or a run's folder: weights to fine-tune
