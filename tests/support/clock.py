class Clock:
    """Stands in for the `time` module. It moves only when somebody sleeps."""

    def __init__(self, monkeypatch, *modules):
        self.start = self.now = 1_800_000_000.0
        for module in modules:
            monkeypatch.setattr(module, "time", self)

    def time(self):
        return self.now

    monotonic = thread_time = time

    def sleep(self, seconds):
        self.now += seconds

    @property
    def elapsed(self):
        return self.now - self.start
