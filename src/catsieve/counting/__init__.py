"""The only code that counts rows. Every layer above it sees counts."""
