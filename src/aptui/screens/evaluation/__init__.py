"""The Evaluation screen."""
