"""Pseudo-labels: a teacher network labels photos, which then train as samples do."""
