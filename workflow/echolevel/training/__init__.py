"""Fitting models: one loop, its checkpoints, and the stages that call it."""
