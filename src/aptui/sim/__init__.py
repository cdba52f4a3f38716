"""Simulated scenes, movers and cameras."""
