"""The commands behind ``echolevel``, one to a file."""
