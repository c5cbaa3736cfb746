"""The short form of `benchmarks.fault_run`: one broker, and one of each short kind of fault."""

from benchmarks.fault_run.faults import FAULTS, run_faults
from benchmarks.fault_run.tally import is_sound


def test_every_mention_ends_with_one_post_or_one_reason(services, own_redis, tmp_path):
    kinds = sorted(FAULTS.keys() - {"kill_broker", "freeze_gateway", "long_gateway_outage"})
    counts = run_faults(tmp_path, services[0], own_redis, kinds, seed=1, longest_pause=1.5)
    assert is_sound(counts), counts
    assert counts["partitions_caught_up"]
    assert counts["one_post"] > counts["mentions"] / 2 > 5
