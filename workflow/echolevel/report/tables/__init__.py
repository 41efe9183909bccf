"""One table to a file. Each has ``build(evidence)``, which returns a Table."""
