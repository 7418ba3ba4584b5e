"""Measures of a population's diversity."""
