"""Kafka's DescribeLogDirs request in version 4, which tells free space. aiokafka lacks it."""

from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import (
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
    TaggedFields,
)

_TOPICS = CompactArray(TaggedFields)  # none is asked for, so none comes back


class _Response(Response):  # type: ignore[misc]
    API_KEY = 35
    API_VERSION = 4
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("error_code", Int16),
        (
            "results",
            CompactArray(
                ("error_code", Int16),
                ("log_dir", CompactString("utf-8")),
                ("topics", _TOPICS),
                ("total_bytes", Int64),
                ("usable_bytes", Int64),
                ("tags", TaggedFields),
            ),
        ),
        ("tags", TaggedFields),
    )


class _Request(RequestStruct):  # type: ignore[misc]
    API_KEY = 35
    API_VERSION = 4
    FLEXIBLE_VERSION = True
    RESPONSE_TYPE = _Response
    SCHEMA = Schema(("topics", _TOPICS), ("tags", TaggedFields))


class DescribeLogDirs(Request[_Request]):  # type: ignore[misc]
    API_KEY = 35

    def build(self, request_struct_class: type[_Request]) -> _Request:
        return request_struct_class([], {})
