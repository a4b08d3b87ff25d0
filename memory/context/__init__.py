"""What the model should see next, within its budget."""
