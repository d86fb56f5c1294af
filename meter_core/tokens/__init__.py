"""From text to tokens: the fixed estimate, and the price of attachments."""
