"""Techniques that look at several features at once."""
