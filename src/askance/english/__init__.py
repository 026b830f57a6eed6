"""What the method needs to know of English."""
