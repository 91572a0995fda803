"""What reducts and redundant columns say, in words and figures."""
