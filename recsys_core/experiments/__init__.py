"""From what someone chose to plans, and from their runs to a leaderboard."""
