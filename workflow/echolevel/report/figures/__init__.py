"""One figure to a file. Each has ``draw(evidence)``, which returns a Figure.

The animation, evolution.py, is a stage of its own.
"""
