"""The demo session: a made-up agent, and the story that it acts out."""
