"""The screens: each wires views to widgets and keys."""
