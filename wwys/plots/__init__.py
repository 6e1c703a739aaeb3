"""Figures. Each function takes tidy tables or arrays and returns a matplotlib figure."""
