"""The deployed runner: Faust workers on Kafka, with their tables in Redis."""
