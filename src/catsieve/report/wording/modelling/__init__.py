"""What models and their evaluations say, in words and figures."""
