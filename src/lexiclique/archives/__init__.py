"""Reading populations from the files that GP systems write."""
