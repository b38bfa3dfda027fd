"""Throwaway certificate authorities, made with the openssl commands that operators use."""

import subprocess

from tests.rigs.programs import require

NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes")


def openssl(*arguments, given=None):
    program = require("openssl", "openssl")
    return subprocess.run([program, *arguments], input=given, capture_output=True, check=True).stdout


class Authority:
    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder, self.ca, self._key = folder, folder / "ca.pem", folder / "ca.key"
        openssl("req", "-x509", *NEW_KEY, "-subj", f"/CN={folder.name}", "-keyout", self._key, "-out", self.ca)

    def issue(self, name, *, host="IP:127.0.0.1", days=1):
        """Return the `certificate` and `key` of a new identity."""
        certificate, key = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        request = openssl("req", *NEW_KEY, "-subj", f"/CN={name}", "-addext", f"subjectAltName={host}", "-keyout", key)
        signer = ("-CA", self.ca, "-CAkey", self._key, "-copy_extensions", "copy")
        openssl("x509", "-req", *signer, "-days", str(days), "-out", certificate, given=request)
        return {"certificate": certificate, "key": key}

    def listener(self, port, *, mutual=False, **claims):
        """Return Mosquitto's settings for a TLS listener. A `mutual` one asks for a client certificate."""
        own = self.issue(f"broker-{port}", **claims)
        files = f"cafile {self.ca}\ncertfile {own['certificate']}\nkeyfile {own['key']}\n"
        return f"listener {port} 127.0.0.1\n{files}require_certificate {str(mutual).lower()}\n"
