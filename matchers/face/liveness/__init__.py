"""Whether a face is live: two networks look at it and its surroundings, and in a clip the head must turn."""
