"""From anyone's table of positions to motions."""
