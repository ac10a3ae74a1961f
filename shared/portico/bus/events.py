"""The events stream: an at-least-once copy of the outbox. An entry's id is its event's `seq`."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any

from portico.bus import keys
from portico.bus.connection import Bus, reaching_redis

MAX_EVENTS = 2000  # the outbox has the rest, for readers that fall further behind

# Workers may relay at the same time. Each adds only what follows the last one relayed, so order is kept.
_PUBLISH = """
local events, relayed = unpack(KEYS)
local limit, life, oldest, head = unpack(ARGV)
redis.call('EXPIRE', events, life)
local last = tonumber(redis.call('GET', relayed) or 0)
for i = 5, #ARGV, 4 do
    local seq, stored_at, event, erased = unpack(ARGV, i, i + 3)
    if tonumber(seq) > last then
        for _, entry in ipairs(erased ~= '' and redis.call('XRANGE', events, '-', '+') or {}) do
            if string.find(entry[2][2], erased, 1, true) then redis.call('XDEL', events, entry[1]) end
        end
        redis.call('XADD', events, 'MAXLEN', limit, seq .. '-0', 'event', event, 'stored_at', stored_at)
    end
end
while true do
    local first = redis.call('XRANGE', events, '-', '+', 'COUNT', 1)[1]
    if not first or tonumber(first[2][4]) >= tonumber(oldest) then break end
    redis.call('XDEL', events, first[1])
end
redis.call('SET', relayed, math.max(last, head), 'EX', life)
redis.call('EXPIRE', events, life)
"""


@reaching_redis()
def last_relayed(bus: Bus) -> int:
    return int(bus.get(keys.RELAYED) or 0)


@reaching_redis()
def publish(bus: Bus, events: Sequence[tuple[float, Mapping[str, Any]]], up_to: int) -> None:
    """Add events, each with when it was stored. A `person.erased` removes all that mention the person."""
    arguments: list[object] = [MAX_EVENTS, keys.STATE_LIFE, time.time() - keys.STATE_LIFE, up_to]
    for stored_at, event in events:
        erased = event["person_id"] if event["type"] == "person.erased" else ""
        arguments += [event["seq"], stored_at, json.dumps(event), erased]
    bus.register_script(_PUBLISH)([keys.EVENTS, keys.RELAYED], arguments)


@reaching_redis()
def clear_events(bus: Bus) -> None:
    bus.delete(keys.EVENTS, keys.RELAYED)


@reaching_redis()
def wait_for_events(bus: Bus, after: int, seconds: float = 1) -> bool:
    """Sleep until an event past `after` is published, for at most 2 s. Tells whether there is one."""
    return bool(bus.xread({keys.EVENTS: f"{after}-0"}, count=1, block=int(min(seconds, 2) * 1000)))
