"""The door: its policy, liveness, audit log and outputs."""
