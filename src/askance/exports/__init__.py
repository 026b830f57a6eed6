"""A run's rows and its model, in the layouts that other tools read."""
