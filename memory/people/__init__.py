"""Users, their profiles, and the space that each agent keeps for them."""
