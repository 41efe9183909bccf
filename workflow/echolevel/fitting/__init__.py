"""Segmenters that learn from people's masks."""
