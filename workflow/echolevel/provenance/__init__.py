"""What each job records, and the tools that read those records."""
