"""What was found, in plain sentences for a terminal, a report or a live page."""
