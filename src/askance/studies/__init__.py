"""The paper's tables: which models each compares, and the work that they share."""
