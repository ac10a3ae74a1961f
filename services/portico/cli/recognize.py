from portico.cli.workers import Metrics, start_worker


def recognize(metrics: Metrics = None) -> None:
    """Run a recognition worker. Any number may run: they share the load."""
    settings, stop = start_worker(metrics)
    from portico.engines import load_engine
    from portico.recognition import worker

    worker.recognize(settings, load_engine(settings), stop)
