"""From videos and their tracks to one crop and one contact sheet for each vehicle."""
