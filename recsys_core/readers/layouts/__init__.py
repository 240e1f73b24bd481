"""Ways to lay data out other than one row for each interaction under a header."""
