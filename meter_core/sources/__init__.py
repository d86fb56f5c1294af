"""Where records come from. `records.py` is the interface; the rest is a tailed file, plain or zstd."""
