"""One figure to a file. Each has ``draw(evidence)``, which returns a Figure."""
