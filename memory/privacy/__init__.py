"""Export, erasure, forgetting and retention."""
