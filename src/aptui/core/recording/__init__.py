"""From tracks to takes."""
