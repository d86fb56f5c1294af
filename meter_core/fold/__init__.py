"""The one fold that serves every agent. It has no I/O and no clock."""
