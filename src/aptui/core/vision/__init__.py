"""Colour models, backgrounds and blobs."""
