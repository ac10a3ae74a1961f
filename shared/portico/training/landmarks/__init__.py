"""Training the landmark network on whole faces that are cut, covered and spoiled at random."""
