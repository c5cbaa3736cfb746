"""Pipelines, and the runners that connect them to streams and sinks."""
