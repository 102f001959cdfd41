"""The record: an append-only event log for each subject, and every attempt's files."""
