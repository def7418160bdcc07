"""What a guided exam shows and says to its person."""
