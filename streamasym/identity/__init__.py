"""Galleries and the matching of faces against them."""
