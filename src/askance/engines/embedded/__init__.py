"""The engine that runs a transformers model inside this process."""
