"""Writing predictions and tables as CSV, JSON Lines, xlsx, Parquet, SPSS files and data frames."""
