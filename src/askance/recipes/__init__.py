"""The method for one image. Start at `pipeline.py`; `recipe.py` says which stages a run has."""
