"""Users' files, as they are saved, to tables with known column roles."""
