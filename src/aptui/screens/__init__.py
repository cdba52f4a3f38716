"""The app's five screens and their dialogs."""
