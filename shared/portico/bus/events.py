"""The events stream: an at-least-once copy of the outbox. An entry's id is its event's `seq`."""

from collections.abc import Mapping

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis

MAX_EVENTS = 10_000

# Workers may relay at the same time. Each adds only what follows the last entry, so order is kept.
_APPEND = """
local events, limit, life = KEYS[1], ARGV[1], ARGV[2]
local last = redis.call('XREVRANGE', events, '+', '-', 'COUNT', 1)[1]
last = last and tonumber(string.match(last[1], '%d+')) or 0
redis.call('XTRIM', events, 'MAXLEN', limit)
for i = 3, #ARGV, 2 do
    if tonumber(ARGV[i]) > last then redis.call('XADD', events, ARGV[i] .. '-0', 'event', ARGV[i + 1]) end
end
redis.call('XTRIM', events, 'MAXLEN', limit)
redis.call('EXPIRE', events, life)
"""


def _seq(entry: bytes) -> int:
    return int(entry.partition(b"-")[0])


@reaching_redis()
def last_published(bus: Bus) -> int:
    newest = bus.xrevrange(keys.EVENTS, count=1)
    return _seq(newest[0][0]) if newest else 0


@reaching_redis()
def publish(bus: Bus, events: Mapping[int, str]) -> None:
    """`events` maps each `seq`, in order, to its JSON."""
    arguments = [part for event in events.items() for part in event]
    bus.eval(_APPEND, 1, keys.EVENTS, MAX_EVENTS, keys.STATE_LIFE, *arguments)


@reaching_redis()
def wait_for_events(bus: Bus, after: int, seconds: float = 1) -> bool:
    """Sleep until an event past `after` is published, for at most 2 s. Tells whether there is one."""
    return bool(bus.xread({keys.EVENTS: f"{after}-0"}, count=1, block=int(min(seconds, 2) * 1000)))
