"""The segment command: masks for any images, from the solver or a trained model."""
