"""Other libraries, each run in an environment of its own. None is a dependency."""
