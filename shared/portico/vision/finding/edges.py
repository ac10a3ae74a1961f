from dataclasses import dataclass


@dataclass
class EdgeBuffer:
    pass


class EdgeSearch:
    def propose(self, grey, changed, known, buffer):
        return []
