"""CSV files and sheets: cells of text, among which the table has to be found."""
