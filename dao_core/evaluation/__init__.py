"""Measures a council on changes whose defects are known."""
