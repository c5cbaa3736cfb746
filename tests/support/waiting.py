import time


def until(condition, seconds=90):
    """Wait for another process to bring something about, and return what `condition` found."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        time.sleep(0.03)
    return found
