"""Numerical building blocks that several traits share."""
