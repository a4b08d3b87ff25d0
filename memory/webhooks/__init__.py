"""Telling other systems of corrections, restrictions and erasures, by Standard Webhooks."""
