"""Answers derived from a snapshot. Nothing here touches the fold or a file."""
