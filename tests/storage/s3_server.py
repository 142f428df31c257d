"""A real S3 server on loopback. Importing this points every client of the process at it."""

import json
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pyarrow.fs as pafs

ENDPOINT = "127.0.0.1:8333"
os.environ |= {
    "AWS_ENDPOINT_URL": f"http://{ENDPOINT}",
    "AWS_REGION": "us-east-1",
    "AWS_ACCESS_KEY_ID": "key",
    "AWS_SECRET_ACCESS_KEY": "secret",
    "AWS_EC2_METADATA_DISABLED": "true",
}
store = pafs.S3FileSystem(
    endpoint_override=f"http://{ENDPOINT}", region="us-east-1", allow_bucket_creation=True
)


def serve():
    identity = {"name": "t", "credentials": [{"accessKey": "key", "secretKey": "secret"}]}
    identity["actions"] = ["Admin", "Read", "Write", "List"]
    Path("s3.json").write_text(json.dumps({"identities": [identity]}))
    Path("disk").mkdir(exist_ok=True)
    options = "-dir=disk -ip=127.0.0.1 -master.telemetry=false -master.volumeSizeLimitMB=64"
    options += " -volume.max=100 -s3 -s3.config=s3.json"
    return subprocess.Popen(
        ["weed", "server", *options.split()], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )


def eventually(action):
    for _ in range(600):
        with suppress(OSError):
            if result := action():
                return result
        time.sleep(0.1)
    raise TimeoutError
