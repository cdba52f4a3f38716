"""Thin commands over the library: one module a command."""
