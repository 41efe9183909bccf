# Snakemake reads this file on every run. Its scheduler wakes once per timespan for every job that
# has finished; at the default of one second, that takes a third of a core from a long local run.
max-jobs-per-timespan: 6000/1m
