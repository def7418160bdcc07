"""Enrolment and verification."""
