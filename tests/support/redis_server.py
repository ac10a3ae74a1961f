import subprocess
from urllib.parse import quote

import redis

from tests.support import needs
from tests.support.certificates import certify_privately
from tests.support.waiting import until


class RedisServer:
    """It keeps its port when it is stopped and started, and comes back empty."""

    def __init__(self, folder, program="redis-server", password=None, tls=False):
        port = needs.free_port()
        self._command = [needs.program(program), "--bind", "127.0.0.1", "--save", "", "--dir", folder]
        self.url = (
            f"redis{'s' * tls}://{f':{quote(password, safe=str())}@' if password else ''}127.0.0.1:{port}"
        )
        if password:
            self._command += ["--requirepass", password]
        if tls:
            authority, certificate, key = certify_privately(folder)
            self._command += ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
            self._command += ["--tls-cert-file", certificate, "--tls-key-file", key]
            self.url += f"?ssl_ca_certs={authority}"
        else:
            self._command += ["--port", str(port)]
        own_url = self.url + "&ssl_exclude_verify_flags=VERIFY_X509_STRICT" * tls
        self.client = redis.Redis.from_url(own_url, protocol=2)

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL)
        until(self._answers)

    def stop(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self.client.close()
        self.stop()

    def _answers(self):
        assert self.process.poll() is None, "the server did not start"
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False
