"""What commands print: JSON, CSV and plain text."""
