"""What operators set up: workspaces, members, keys, providers, definitions and agents."""
