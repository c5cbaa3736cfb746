"""How long people wait, through each interface that they use."""
