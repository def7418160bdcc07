"""What people look at. Drawing lives here, apart from the data."""
