"""The database and the files: data sets, runs, selections and the bin."""
