"""What measures of association say, in words and figures."""
