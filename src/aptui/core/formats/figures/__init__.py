"""Figures as PNG, SVG and PDF. They need matplotlib, which the `figures` extra installs."""
