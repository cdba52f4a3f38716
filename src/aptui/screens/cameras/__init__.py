"""The Cameras screen."""
