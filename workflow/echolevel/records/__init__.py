"""Jobs, their records, what makes a result stale, and the cache of finished work."""
