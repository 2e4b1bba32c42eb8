# On the server: a shot is judged against where the shooter saw the target.
_target_: lightning_modules.compensation.FixedCompensation
method: rewind
max_rewind_ms: 1000
