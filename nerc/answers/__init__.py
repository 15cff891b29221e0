"""Solorio's document model, named entities with their context, and factual questions answered from it."""
