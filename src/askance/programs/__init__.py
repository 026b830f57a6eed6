"""Questions as small trees of steps over facts. Nothing here needs a model."""
