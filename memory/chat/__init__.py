"""Chat completions with memory: the context goes in, and the turn is stored."""
