import pytest
from pydantic import ValidationError

from quarkmind.model.provenance import Source
from quarkmind.operators.chat.summaries.rolling import SummaryPart


def test_a_source_is_kept_as_it_is_and_anything_else_is_parsed():
    given = Source("1", "2", 3)
    part = SummaryPart(at=0, end=0, sources=[given, ["4", "5", "6"]])
    assert part.sources[0] is given
    assert part.sources[1].at == 6
    assert SummaryPart.from_json(part.to_json()).sources[1].author == "5"
    with pytest.raises(ValidationError, match="a message, an author and a time"):
        SummaryPart(at=0, end=0, sources=[["4", "5"]])
