# No compensation: the last position received.
_target_: lightning_modules.compensation.FixedCompensation
method: nc
