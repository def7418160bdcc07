"""One person's visits, opened and compared."""
