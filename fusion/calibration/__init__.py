"""Raw scores to evidence, on the one scale that users see."""
