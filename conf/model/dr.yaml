# Dead reckoning: position and velocity, sent again when the receiver's picture has drifted.
_target_: lightning_modules.compensation.FixedCompensation
method: dr
threshold: 4   # map units
heartbeat_ms: 200
