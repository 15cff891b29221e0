"""Whole models: a front end and a learner, by name."""
