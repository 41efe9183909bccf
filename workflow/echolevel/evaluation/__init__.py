"""Scoring models: one evaluator for every model and baseline."""
