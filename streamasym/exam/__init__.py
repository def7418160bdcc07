"""The guided exam: its protocol, the guide that follows it, and the session that feeds the guide from a run."""
