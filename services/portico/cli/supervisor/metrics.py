"""One metrics address for all of the supervisor's workers."""

from collections.abc import Iterable, Sequence

from prometheus_client import REGISTRY, Metric
from prometheus_client.registry import Collector

from portico.cli.supervisor.processes import Command


class AllWorkers(Collector):
    """Asks each worker when it is scraped, and tells their series apart by a `worker` label."""

    def __init__(self, workers: Sequence[Command]) -> None:
        self._workers = workers

    def collect(self) -> Iterable[Metric]:
        merged: dict[str, Metric] = {}
        answers = {"run": REGISTRY.collect(), **{worker.name: worker.metrics() for worker in self._workers}}
        for name, families in answers.items():
            for family in families:
                whole = merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
                whole.samples += [
                    sample._replace(labels={"worker": name, **sample.labels}) for sample in family.samples
                ]
        return merged.values()

    def lost_anything(self) -> bool:
        losses = (
            family for family in self.collect() if family.name in ("portico_lost", "portico_dead_letters")
        )
        return any(sample.value for family in losses for sample in family.samples)
