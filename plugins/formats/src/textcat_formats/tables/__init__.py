"""Reading tables: from a file to a `Table`, which is rows under a header."""
