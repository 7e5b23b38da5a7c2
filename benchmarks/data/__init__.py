"""A manifest's rows and pictures, as models take them."""
