"""The process that trains one job. It reads blobs and knows no database, which keeps it quick to start."""
