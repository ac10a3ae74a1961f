from portico.cli.workers import Metrics, working


def align(metrics: Metrics = None) -> None:
    """Run an alignment worker. Any number may run: they share out the cameras."""
    with working(metrics) as (settings, stop):
        from portico.alignment import worker
        from portico.engines import load_engine

        worker.align(settings, load_engine(settings), stop)
