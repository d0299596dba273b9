"""Exact arithmetic: numbers, linear systems, real roots and linear programs."""
