"""What the screen and the plain report show, as lines of styled text. Nothing here imports Textual."""
