import datetime
import ipaddress
import os
import re
import socket
import ssl
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

import httpx
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from multibio.pipeline import Gallery

SERVE = ["serve", "--modality", "signature"]


@contextmanager
def command(*words, until="Ready", started=lambda process: None, **variables):
    """Gives the lines that it printed until it was ready; the rest are added once it has stopped."""
    environment = {
        name: value for name, value in os.environ.items() if not name.endswith("_TOKEN")
    } | variables
    arguments = [sys.executable, "-m", "multibio.pipeline", *SERVE, "--port", "0", *map(str, words)]
    with subprocess.Popen(
        arguments, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            lines = []
            for line in process.stdout:
                lines.append(line)
                if line.startswith(until):
                    break
            started(process)
            yield lines
        finally:
            process.terminate()
        lines += process.stdout
    assert process.returncode == 0, lines


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + secret)


def test_it_prints_links_and_says_that_the_gallery_is_new(tmp_path):
    with command(tmp_path / "typo.gallery") as lines:
        assert f"There is no gallery at {tmp_path / 'typo.gallery'}" in "".join(lines)
        links = re.findall(r"(http://127\.0\.0\.1:\d+)/#token=(\S{32})", "".join(lines))
        ask = [(f"{url}/about", {"Authorization": f"Bearer {token}"}) for url, token in links]
        roles = [httpx.get(url, headers=headers, trust_env=False).json()["role"] for url, headers in ask]
        assert roles == ["full", "verify"]
    assert lines[-1].startswith("Ready")  # no request was logged
    assert not (tmp_path / "typo.gallery").exists()


def test_an_encrypted_gallery_over_https_with_a_given_token(tmp_path, signed, cli):
    gallery, key, certificate = (tmp_path / name for name in ("sealed.gallery", "key", "tls.pem"))
    key.write_bytes(b"a key")
    write_certificate(certificate)
    Gallery(gallery, b"a key").enroll({"ada": signed(1)[:3]}, "signature")
    assert "is encrypted" in cli(*SERVE, gallery, "--port", 0).stderr
    with command(
        gallery, "--key-file", key, "--certificate", certificate, MULTIBIO_TOKEN="hush-hush"
    ) as lines:
        answer = httpx.post(
            re.search(r"https://[\d.:]+", "".join(lines))[0] + "/identify",
            headers={"Authorization": "Bearer hush-hush"},
            files={"signature": signed(1)[3]},
            verify=ssl.create_default_context(cafile=certificate),
            trust_env=False,
        )
        assert answer.json()["subject"] == "ada"
    assert not re.search("hush|#token", "".join(lines))


def test_a_gallery_with_tokens_gets_no_other_and_sigterm_lets_a_request_finish(tmp_path, signed):
    gallery, processes = Gallery(tmp_path / "doors.gallery"), []
    headers = {"Authorization": f"Bearer {gallery.add_token('desk', 'enroll')}", "Expect": "100-continue"}
    with command(gallery.path, started=processes.append) as lines:
        url = httpx.URL(re.search(r"http://[\d.:]+", "".join(lines))[0])
        request = httpx.Request(
            "POST", url, headers=headers, data={"subject": "ada"}, files={"signature": signed(1)[0]}
        )
        with closing(HTTPConnection(url.host, url.port, timeout=60)) as connection:
            connection.request("POST", "/enroll", headers=dict(request.headers))
            assert b"100 Continue" in connection.sock.recv(100)
            with suppress(ConnectionError):
                while True:  # until it has stopped listening; a signal that is repeated must do no harm
                    processes[0].terminate()
                    time.sleep(0.05)
                    socket.create_connection((url.host, url.port)).close()
            connection.send(request.read())
            assert connection.getresponse().status == 200
        processes[0].wait()
    assert "ada" in gallery
    assert ("tokens: desk" in "".join(lines), "#token" in "".join(lines)) == (True, False)


def test_sigterm_while_it_warms_up_is_a_clean_stop(tmp_path):
    with command(tmp_path / "new.gallery", until="Verify only") as lines:
        pass
    assert not re.search("Traceback|Ready", "".join(lines))


def test_a_port_that_is_taken(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli(*SERVE, tmp_path / "new.gallery", "--port", taken.getsockname()[1])
    assert (run.exit_code, "cannot listen" in run.stderr) == (2, True)


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    run = cli(*SERVE, tmp_path / "new.gallery", "--port", 0)
    assert (run.exit_code, 'pip install ".[serve]"' in run.stderr) == (2, True)


def test_help_does_not_import_the_service():
    arguments = [sys.executable, "-X", "importtime", "-m", "multibio.pipeline", "--help"]
    run = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "serve" in run.stdout
    assert not re.search("fastapi|uvicorn|starlette", run.stderr)
