"""A running game, through the websocket API of its client."""
