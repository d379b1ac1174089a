"""Drives workers: all in one process, or one to a process over Kafka."""
