"""The sentences, sections and `Document` of each result. Nothing here draws."""
