"""Figures. Each function returns Matplotlib axes, and users' text in them stays text."""
