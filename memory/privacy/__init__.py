"""Privacy requests, measures, export, erasure, forgetting, retention and redaction."""
