"""The commands that run and look into a deployment, or an embedded store."""
