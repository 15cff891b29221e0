"""Learners: features and gold spans in, a predictor out."""
