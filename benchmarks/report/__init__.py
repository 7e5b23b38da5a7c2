"""The report: one HTML page that needs no other file, and its tables as CSV."""
