"""Naming whole takes after labelled ones."""
