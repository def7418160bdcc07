"""How each side of a face moves from rest."""
