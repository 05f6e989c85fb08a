"""Makes a crowd's members, and routes and shoots them together."""
