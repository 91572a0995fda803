"""One column: what it holds, its role and its codes."""
