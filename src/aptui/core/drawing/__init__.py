"""Drawings made of characters, with no terminal library."""
