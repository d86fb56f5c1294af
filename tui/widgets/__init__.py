"""Widgets that draw the views' lines."""
