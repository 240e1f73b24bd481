"""The four knobs: their positions, and what a move did."""
