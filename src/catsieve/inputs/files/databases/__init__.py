"""Tables that come once, as a stream of rows: from a database, or from anything with Arrow."""
