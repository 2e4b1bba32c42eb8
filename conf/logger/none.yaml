# No dashboard. The run's folder still holds its curves and report.
