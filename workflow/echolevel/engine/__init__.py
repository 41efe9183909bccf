"""The adapter to Snakemake, the frozen run, and the program that runs each job."""
