"""Setting up a running session: its sources, its rig and its objects."""
