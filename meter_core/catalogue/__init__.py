"""What is known of models: their windows and list prices."""
