"""Finding what is relevant among the messages, facts and summaries of one space."""
