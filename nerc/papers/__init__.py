"""The two papers' experiments, their measures, and their published figures."""
