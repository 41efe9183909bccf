"""Reading and checking config.yaml. Nothing here imports torch or numba."""
