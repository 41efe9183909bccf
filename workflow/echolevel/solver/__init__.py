"""The Chan-Vese solver, whose evolutions the models learn."""
