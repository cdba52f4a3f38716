"""Finding the actions in an uncut track."""
