"""The limit: consume, parse, and produce one record for each message. No state, no decisions."""

import gc
import os

import uvloop
from aiokafka import AIOKafkaConsumer

from quarkmind.model.chat.decisions import Attention
from quarkmind.model.chat.events import Message
from quarkmind.model.chat.topics import ATTENTION, EVENTS
from quarkmind.model.topic import Outgoing
from quarkmind.sinks.kafka.publisher import Publisher


def outputs(fetched):
    for place, records in fetched.items():
        for record in records:
            if type(message := EVENTS.parse(record.value)) is Message:
                noted = Attention(
                    at=message.at,
                    character="pip",
                    message=message.id,
                    channel=message.channel.id,
                    attention="ambient",
                    reason="no part of its conversations",
                )
                yield Outgoing(ATTENTION.name, place.partition, record.key, noted.to_json()), []


async def main():
    prefix = os.environ["QUARKMIND_PREFIX"]
    client = {"bootstrap_servers": os.environ["QUARKMIND_KAFKA"]}
    publisher = Publisher(client, prefix)  # aiokafka's producer, in batches
    async with AIOKafkaConsumer(
        prefix + EVENTS.name,
        **client,
        group_id=f"{prefix}quarkmind-chat",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        session_timeout_ms=60_000,
    ) as consumer:
        while True:
            if fetched := await consumer.getmany(timeout_ms=1000):
                await publisher.send(outputs(fetched))
                await consumer.commit()


if __name__ == "__main__":
    gc.freeze()
    gc.set_threshold(50_000)
    uvloop.run(main())
