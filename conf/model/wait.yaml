# On the server: step only when the slowest player's input is in.
_target_: lightning_modules.compensation.FixedCompensation
method: wait
