"""What models make of the labels, for the queues of `review`."""
