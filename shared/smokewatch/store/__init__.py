"""The SQL store. Its functions take a connection from `Store.read` or `Store.write`."""
