"""Runs the pipelines: the engine that both runners share."""
