"""The Click commands. Each parses, calls and prints."""
