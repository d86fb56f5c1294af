"""Where each agent keeps its logs, and which files make up a session."""
