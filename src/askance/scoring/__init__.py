"""The one comparison of answers. It takes plain values, and loads no model. Start at `score.py`."""
