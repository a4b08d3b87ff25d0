"""The processes that make up the service, and the supervisor that runs them on one machine."""
