"""The server around the pages: who may come in, and the files that it serves itself."""
