"""Samples and folds, and mapping the work over cores or a cluster."""
