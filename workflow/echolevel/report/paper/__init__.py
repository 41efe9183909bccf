"""The replication report: prose in Typst, and every number from a study's tables and records."""
