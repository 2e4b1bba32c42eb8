# The whole network.
