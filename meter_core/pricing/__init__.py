"""Sizes and prices: the fixed estimate, attachments, and the model catalogue."""
