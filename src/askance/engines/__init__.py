"""What runs a model. The method sees only `base.Engine`."""
