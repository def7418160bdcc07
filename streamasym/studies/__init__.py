"""The experiments of the papers, on any labelled set, and their statistics."""
