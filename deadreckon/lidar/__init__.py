"""LiDAR odometry: where a vehicle is, from its scans."""
