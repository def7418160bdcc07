"""The app's results: measured from uploads, corrected, saved and listed."""
