"""The entry points, which join a source, an agent's reader and the fold."""
