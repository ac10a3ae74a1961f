import json
from contextlib import contextmanager


@contextmanager
def following(client, after=None):
    """The events of a stream that is open by the time that this returns."""
    headers = {} if after is None else {"Last-Event-ID": str(after)}
    with client.stream("GET", "events", headers=headers) as reply:
        assert reply.status_code == 200, reply.read()
        yield (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:"))
