"""Runs: the catalogue of them, recording their generations, and analyzing their archives."""
