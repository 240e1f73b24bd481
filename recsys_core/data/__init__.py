"""What a data set is: its schema, its rows and its summary."""
