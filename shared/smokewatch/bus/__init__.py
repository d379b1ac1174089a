"""Kafka: topics, wire formats, and clients whose failures are Unavailable or UserError."""
