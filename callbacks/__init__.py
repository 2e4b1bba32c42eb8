"""When to plot, log and export. The drawing itself belongs to the library."""
