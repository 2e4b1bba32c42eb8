# Second-order regression: a least-squares quadratic in time.
_target_: lightning_modules.compensation.FixedCompensation
method: sor
history: [2, 3, 4, 5, 6, 8]   # H; from a list, the best on validation data
