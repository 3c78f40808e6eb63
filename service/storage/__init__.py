"""What the service keeps: metadata in SQL, and model files and corpora as blobs."""
