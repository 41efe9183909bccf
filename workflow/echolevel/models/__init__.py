"""Networks and baselines behind one interface. Nothing here knows of files."""
