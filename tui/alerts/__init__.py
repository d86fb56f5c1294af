"""When to call for the user, and how."""
