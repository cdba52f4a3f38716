"""The Recorder screen."""
