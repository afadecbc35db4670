"""A MinIO server on loopback, which can be killed and started again."""

import os
import shutil
import socket
import subprocess
import uuid

from tests.builtin.messaging.adapters import until
from tests.needs import need

KEYS = {"accessKey": "tester", "secretKey": "tester-words"}


class MinIO:
    """With `certificates`, a folder that holds public.crt and private.key, it speaks TLS."""

    def __init__(self, folder, certificates=None):
        prefix = os.environ.get("MINIO_PREFIX")
        places = [prefix, os.path.join(prefix, "bin")] if prefix else []
        self._program = need(
            shutil.which("minio", path=os.pathsep.join([*places, *os.get_exec_path()])), "minio"
        )
        os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
        self.folder, self.certificates = folder, certificates
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.endpoint = (
            f"https://localhost:{self.port}" if certificates else f"http://127.0.0.1:{self.port}"
        )
        self.start()

    def start(self):
        variables = {
            "MINIO_ROOT_USER": KEYS["accessKey"],
            "MINIO_ROOT_PASSWORD": KEYS["secretKey"],
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "HOME": str(self.folder),
            "PATH": os.environ["PATH"],
        }
        command = [
            self._program,
            "server",
            self.folder / "data",
            "--address",
            f"127.0.0.1:{self.port}",
        ]
        command += ["--certs-dir", self.certificates or self.folder / "no-certificates"]
        with open(self.folder / "minio.log", "ab") as log:
            self._process = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
        try:
            until(self._answers)
        except BaseException:
            self.kill()
            raise

    def _answers(self):
        assert self._process.poll() is None, (self.folder / "minio.log").read_text()
        try:
            return self.client().get_file_info("no-such-bucket")
        except OSError:
            return None

    def kill(self):
        self._process.kill()
        self._process.wait()

    def client(self):
        from pyarrow import fs

        return fs.S3FileSystem(
            access_key=KEYS["accessKey"],
            secret_key=KEYS["secretKey"],
            region="us-east-1",
            endpoint_override=self.endpoint,
            allow_bucket_creation=True,
            allow_delayed_open=True,
            **(
                {"tls_ca_file_path": str(self.certificates / "CAs" / "ca.pem")}
                if self.certificates
                else {}
            ),
        )

    def new_bucket(self):
        """The settings of a target that writes there."""
        self.client().create_dir(bucket := uuid.uuid4().hex)
        where = {
            "bucket": bucket,
            "prefix": "adabas/hr",
            "endpoint": self.endpoint,
            "region": "us-east-1",
        }
        return {"storage": "s3", **where, **KEYS}
