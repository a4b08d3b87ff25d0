"""Documents and notes, and searching them."""
