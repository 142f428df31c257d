"""Prints what it costs to move files to and from a real S3 server, as JSON."""

import gzip
import json
import os
import random
import resource
import select
import socket
import threading
from contextlib import suppress
from pathlib import Path

from s3_server import ENDPOINT, eventually, serve, store

import minmoves
from minmoves.storage.output import whole_file

requests = []


def relay(client):
    """Pass a connection on to the server, and note the method of each request."""
    host, port = ENDPOINT.split(":")
    with client, socket.create_connection((host, int(port))) as server, suppress(OSError):
        while True:
            for ready in select.select([client, server], [], [])[0]:
                if not (data := ready.recv(1 << 20)):
                    return
                if ready is client and b" HTTP/1.1\r\n" in data[:500]:
                    requests.append(data.split()[0].decode())
                (server if ready is client else client).sendall(data)


def accept(listener):
    while True:
        threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()


def upload(name, megabytes):
    with whole_file(f"s3://bucket/{name}", overwrite=False) as file:
        file.write(b"x")
        for _ in range(megabytes):
            file.write(bytes(1_000_000))


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


server, listener = serve(), socket.create_server(("127.0.0.1", 0))
threading.Thread(target=accept, args=(listener,), daemon=True).start()
os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}"
try:
    eventually(lambda: store.create_dir("bucket") or True)
    upload("small", 0)
    figures = {"writes of a small file": requests.count("PUT") + requests.count("POST")}
    usual = peak_megabytes()
    upload("large", 600)
    figures["megabytes to upload"] = peak_megabytes() - usual
    figures["bytes uploaded"] = store.get_file_info("bucket/large").size

    noise = random.Random(1)
    rows = "".join(f"01/10,{noise.randbytes(200).hex()}\n" for _ in range(20_000))
    with store.open_output_stream("bucket/in.csv.gz", compression=None) as file:
        file.write(gzip.compress(f"board,noise\n{rows}".encode(), 1))
    requests.clear()
    assert len(minmoves.to_numpy("s3://bucket/in.csv.gz", "flood")) == 20_000
    figures["reads of 4 MB of compressed text"] = requests.count("GET")
    print(json.dumps(figures))
finally:
    server.kill()
    server.wait()
    Path("s3.json").unlink()
