"""The ingest worker: reads sources, and saves their cursors once their posts are safe."""
