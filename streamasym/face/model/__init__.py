"""The fitted model of a moving face: its points in the head's own axes, and what they say of its expression."""
