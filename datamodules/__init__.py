"""The data that experiments train and test on."""
