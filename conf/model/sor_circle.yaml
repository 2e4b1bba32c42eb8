# The paper's construction: where the quadratic leaves the circle that full speed reaches.
_target_: lightning_modules.compensation.FixedCompensation
method: sor_circle
history: [2, 3, 4, 5, 6, 8]   # H; from a list, the best on validation data
speed: 583.3   # map units a second: running
