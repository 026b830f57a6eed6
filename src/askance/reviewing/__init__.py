"""Appendix E: people rate, correct and drop rows in a local page."""
