"""Finding image files, and turning them into the pixels that a model or a page shows."""
