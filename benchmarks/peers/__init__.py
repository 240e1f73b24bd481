"""Each side of a comparison, ours too, as a script for a fresh process. No peer is a dependency."""
