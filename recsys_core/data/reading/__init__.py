"""Users' files, as they are saved, to parsed rows. `loading.read_dataset` shows the stages."""
