"""Checking, feeding and inspecting a store."""
