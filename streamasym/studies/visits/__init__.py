"""The single numbers of a visit, whatever it was taken with, and how they change from one visit to another."""
