"""Checking judges against people: agreement, the grading loop, and audits for bias."""
