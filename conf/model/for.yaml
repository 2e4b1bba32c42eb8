# First-order regression: a least-squares line through the last H positions.
_target_: lightning_modules.compensation.FixedCompensation
method: for
history: [2, 3, 4, 5, 6, 8]   # H; from a list, the best on validation data
