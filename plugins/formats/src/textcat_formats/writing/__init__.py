"""Writing predictions and tables as CSV, JSON Lines, xlsx and Parquet."""
