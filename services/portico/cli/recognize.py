from portico.cli.workers import Metrics, working


def recognize(metrics: Metrics = None) -> None:
    """Run a recognition worker. Any number may run: they share the load."""
    with working(metrics) as (settings, stop):
        from portico.engines import load_engine
        from portico.recognition import worker

        worker.recognize(settings, load_engine(settings), stop)
