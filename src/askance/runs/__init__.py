"""The driver: rounds, the store, and the files of a run folder."""
