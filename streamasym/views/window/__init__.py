"""Windows on the user's screen, and what is sent to them."""
