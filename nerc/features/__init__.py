"""What learners see: label-free evidence about each word and token."""
