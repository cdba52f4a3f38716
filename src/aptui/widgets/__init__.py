"""Previews, plots and the graph view."""
