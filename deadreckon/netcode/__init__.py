"""Latency compensation: where an opponent is now, from late updates."""
