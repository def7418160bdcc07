"""The pages: one for the app and for a run's operator, and one for the person at the door."""
