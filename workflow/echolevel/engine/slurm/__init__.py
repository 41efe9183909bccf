"""What a run on Slurm needs beyond Snakemake's plugin."""
