"""The bins and shapes of a fit's tables: which columns to try, in what form, and as what rules."""
