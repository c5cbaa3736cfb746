"""One backlog of chat through QuarkMind, Quix Streams, a Faust agent and a bare loop."""
