import time


def until(condition, seconds=90):
    """Wait for another process to bring something about, and return what `condition` found."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.thread_time()
        if found := condition():
            return found
        assert time.monotonic() < deadline, f"waited {seconds} s in vain"
        # A costly look, such as reading a topic, must leave the cores to what it waits for.
        time.sleep(min(0.03 + 10 * (time.thread_time() - began), 0.5))
