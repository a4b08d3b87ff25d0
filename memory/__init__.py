"""What is remembered, one subpackage a job."""
