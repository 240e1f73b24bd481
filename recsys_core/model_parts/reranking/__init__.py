"""The parts of the reranker: snapshots of a log, what is counted in them, and candidates."""
