"""A trained model on new pictures."""
