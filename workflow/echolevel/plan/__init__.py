"""From a study to its jobs, and what of them is out of date. No torch or numba here."""
