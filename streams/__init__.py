"""One pipeline for each processor, and the sources that feed them."""
