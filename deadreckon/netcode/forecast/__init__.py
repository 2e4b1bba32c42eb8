"""The learned forecaster. `forecaster` runs it without torch; the rest builds, trains and exports it."""
