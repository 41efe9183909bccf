"""Finding the object in an image, with the solver or a trained model."""
