"""Finding a scan's pose: against a local map, or against the scan before it."""
