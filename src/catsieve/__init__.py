"""Find the few columns that explain a target."""
