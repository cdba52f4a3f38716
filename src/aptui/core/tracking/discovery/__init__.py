"""Finding the objects to track when nobody has pointed at them."""
