import subprocess

from tests.support import needs

NEW_KEY = "-nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"


def _openssl(folder, words):
    subprocess.run([needs.program("openssl"), *words.split()], cwd=folder, check=True, capture_output=True)


def certify(folder):
    """A self-signed certificate for 127.0.0.1, and its key."""
    names = "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    _openssl(folder, f"req -x509 {NEW_KEY} {names} -out certificate.pem -keyout key.pem")
    return folder / "certificate.pem", folder / "key.pem"


def certify_privately(folder):
    """An authority like that of `man mosquitto-tls`, a certificate for 127.0.0.1 from it, and its key."""
    (folder / "names.cnf").write_text("subjectAltName=IP:127.0.0.1")
    _openssl(folder, f"req -x509 {NEW_KEY} -subj /CN=Authority -out ca.crt -keyout ca.key")
    _openssl(folder, f"req {NEW_KEY} -subj /CN=127.0.0.1 -out server.csr -keyout server.key")
    signer = "-CA ca.crt -CAkey ca.key -CAcreateserial"
    _openssl(folder, f"x509 -req -in server.csr {signer} -extfile names.cnf -out server.crt")
    return folder / "ca.crt", folder / "server.crt", folder / "server.key"
