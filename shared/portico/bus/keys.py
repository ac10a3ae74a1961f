"""Every Redis key. All of them expire, so a dead pipeline leaves nothing behind."""

FRAMES_LIFE = 60  # seconds that a camera's frames outlive its capture worker
STATE_LIFE = 3600  # seconds that anything else outlives its last use

EPOCH = "portico:epoch"  # string, random: a new value tells that Redis came back empty
OWNERS = "portico:owners"  # hash: camera -> alignment worker
STATES = "portico:states"  # hash: camera -> CameraState
FEEDS = "portico:feeds"  # set: the cameras that need an alignment worker
BEATS = "portico:beats"  # hash: a role, or one of the two fields below -> when last, by Redis's clock
ZONES = "portico:zones"  # string: the zones in SQL, by camera
FACES = "portico:faces"  # stream of TrackUpdate and TrackClosed
FACES_GROUP = "recognition"
BEHIND = "portico:behind"  # flag: recognition is overloaded
EVENTS = "portico:events"  # stream of JSON, for other programs
RELAYED = "portico:relayed"  # string: the last `seq` that was copied there
DEAD_LETTERS = "portico:dead-letters"  # stream: messages set aside


def capture_of(camera: str) -> str:
    """Field of BEATS: this camera's capture worker beat."""
    return f"capture/{camera}"


def shed_by_alignment(camera: str) -> str:
    """Field of BEATS: alignment shed a large share of this camera's frames."""
    return f"shed/{camera}"


def workers(role: str) -> str:
    """Sorted set: worker -> when its lease ends."""
    return f"portico:workers:{role}"


def capturer(camera: str) -> str:
    """String: who captures this camera, while they live."""
    return f"portico:capturer:{camera}"


def frames(camera: str) -> str:
    """Stream of Frame, Tick and End: all that came after the checkpoint."""
    return f"portico:frames:{camera}"


def checkpoint(camera: str) -> str:
    """Hash: the alignment stage's state before the first entry of the camera's stream."""
    return f"portico:checkpoint:{camera}"


def drained(camera: str) -> str:
    """List: wakes a file that waits for room."""
    return f"portico:drained:{camera}"


def tracking(camera: str) -> str:
    """String, while any track is open: their ids, with spaces between."""
    return f"portico:tracking:{camera}"


def watched(camera: str) -> str:
    """Flag: somebody looks at the preview."""
    return f"portico:watched:{camera}"


def preview(camera: str) -> str:
    """String: Preview."""
    return f"portico:preview:{camera}"


def advice(camera: str) -> str:
    """String: how alignment finds that the camera could be placed or set better."""
    return f"portico:advice:{camera}"


def passage(track: str) -> str:
    """Hash: the number of the next message, the person named so far, and the evidence."""
    return f"portico:passage:{track}"


def settled(track: str) -> str:
    """Flag: this track needs no more faces."""
    return f"portico:settled:{track}"


def tries(entry: str) -> str:
    """Counter: how often work on an entry of the faces stream was begun again."""
    return f"portico:tries:{entry}"
