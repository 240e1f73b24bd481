"""What a model is: the base classes, and the layers that models share."""
