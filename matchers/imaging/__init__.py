"""What the matchers of pictures share."""
