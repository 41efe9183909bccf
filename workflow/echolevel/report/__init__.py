"""Tables, figures and the page, from stored counts and histories. Nothing here imports torch."""
