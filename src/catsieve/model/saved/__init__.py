"""The saved form of a model, which docs/model-format.md describes."""
