"""DeepSeek Harness, log formats 0 to 4."""
