"""One reader per file format, each giving Arrow batches."""
