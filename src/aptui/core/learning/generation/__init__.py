"""Planning routes, and generating motions along them."""
