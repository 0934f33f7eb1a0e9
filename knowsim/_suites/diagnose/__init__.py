"""Recurring failures in a run or in real chat logs, and what to try about each."""
