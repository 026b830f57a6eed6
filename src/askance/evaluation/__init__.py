"""Measuring models: their answers, their questions, and how sure a difference is."""
