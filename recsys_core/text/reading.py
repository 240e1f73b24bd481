"""What reading a data set has to say: warnings, and why rows were dropped."""
