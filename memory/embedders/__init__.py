"""The models that turn text into vectors, and the one that reranks."""
