"""The contract that models meet, the registry, and one file for each model."""
