"""Images in, arrays out: geometry, face models and the two engines."""
