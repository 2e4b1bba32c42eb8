"""The odometry networks, and the code that makes their input."""
