"""The workers, the runner that drives them, and the command line."""
