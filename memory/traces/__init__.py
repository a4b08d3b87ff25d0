"""What memory did, for whom and when, without the text."""
