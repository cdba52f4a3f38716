"""The learner of the 2010 thesis, for comparison."""
