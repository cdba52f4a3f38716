"""aptui."""
