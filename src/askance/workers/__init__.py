"""Who runs the method on each image: this process, or a Ray cluster."""
