"""Rigs, calibration, triangulation and time offsets."""
