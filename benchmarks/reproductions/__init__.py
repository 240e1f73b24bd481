"""Published experiments, run again. docs/reproductions.md holds the figures."""
