"""Optional speed on the CPU. Without it, everything still runs."""
