"""Timings and memory."""
