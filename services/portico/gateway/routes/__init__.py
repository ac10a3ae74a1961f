"""The routes. Each checks its input, calls shared code, and shapes the reply."""
