"""The deployed runner: Faust workers on Kafka and Redis."""
