"""Results as figures and tables for a paper."""
