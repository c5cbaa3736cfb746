"""The playing agent: four specialists that read and add to one case for each frame."""
