# Motion-aware dead reckoning: with acceleration, and arcs for curved motion.
_target_: lightning_modules.compensation.FixedCompensation
method: maadr
threshold: 4   # map units
heartbeat_ms: 200
straight_below_deg_s: 20
