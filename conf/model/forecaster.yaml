# Predicts how a player's thrust will change, from its motion, the level and the other players.
_target_: lightning_modules.forecast.Forecast
width: 96
depth: 2
learning_rate: 4.0e-3
weight_decay: 0.3
start_from: null   # forecaster-doom, or a run's folder: weights to fine-tune
