"""Measure whether an assistant fits its answers to what the user knows."""
