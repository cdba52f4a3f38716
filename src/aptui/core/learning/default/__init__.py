"""The default learner: bundles of like takes, grown into one graph and fitted."""
