"""Makes cases from a repository's history."""
