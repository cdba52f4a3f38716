"""The parts of the running pipeline."""
