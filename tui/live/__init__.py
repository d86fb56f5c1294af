"""The threads that read logs while the screen is up. They publish immutable values and import no widgets."""
