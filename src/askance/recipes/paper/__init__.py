"""The method as published: facts, answers and verdicts are all the model's own word."""
