"""The method for one image. It knows nothing of batching, files or any concrete engine."""
