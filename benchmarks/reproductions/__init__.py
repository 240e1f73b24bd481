"""Published experiments, run again. docs/reference/reproductions.md holds the figures."""
