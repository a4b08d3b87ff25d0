"""One reader for each kind of file. Each streams rows, and touches no database."""
