# The movement model, holding the input inferred from the last three positions.
_target_: lightning_modules.compensation.FixedCompensation
method: physics
