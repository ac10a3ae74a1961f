"""Gateway: the HTTP API, the dashboard and outbound integrations."""
