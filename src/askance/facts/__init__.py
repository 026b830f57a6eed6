"""What is measured in one image, and the instruments that measure it."""
