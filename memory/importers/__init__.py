"""Importing files: the upload is read into staged rows, which are previewed, and then stored a user at a time."""
