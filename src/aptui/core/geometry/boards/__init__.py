"""Calibration boards: printing them, finding them, and where they stand."""
