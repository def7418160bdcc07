"""The web console: a page for the operator, and one for the person at the door."""
