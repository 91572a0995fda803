"""Files and frames to coded columns, roles and weights."""
