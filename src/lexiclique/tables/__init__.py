"""What the cells and columns of a table mean, for files and data frames alike."""
