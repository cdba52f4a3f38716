"""Following a take while it is performed."""
