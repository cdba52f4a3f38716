"""What a file or folder holds, and what is wrong with it."""
