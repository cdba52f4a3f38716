"""The Objects screen."""
