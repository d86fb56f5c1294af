"""Styled lines, figures and tables, and making log text inert."""
