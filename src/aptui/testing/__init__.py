"""Hypothesis strategies and properties for any learner."""
