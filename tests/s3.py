"""A stand-in for S3 on loopback, with as much of its interface as reading takes."""

import re
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, unquote, urlsplit


@contextmanager
def bucket_of(folder, monkeypatch):
    """Serve a folder's files as `s3://bucket/...`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            file = folder / unquote(url.path).removeprefix("/bucket").lstrip("/")
            if "list-type" in url.query:
                return self.answer(200, listing(folder, parse_qs(url.query)["prefix"][0]))
            if not file.is_file():
                return self.answer(404, b"")
            if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
                return self.answer(206, file.read_bytes()[int(span[1]) : int(span[2]) + 1])
            return self.answer(200, file.read_bytes())

        do_HEAD = do_GET

        def answer(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        # With all of these, AWS's library asks no other address for a region or a key.
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "stand-in")
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def listing(folder, prefix):
    files = {file.relative_to(folder).as_posix(): file for file in sorted(folder.rglob("*.*"))}
    found = [
        f"<Contents><Key>{key}</Key><Size>{file.stat().st_size}</Size></Contents>"
        for key, file in files.items()
        if key.startswith(prefix)
    ]
    count = f"<KeyCount>{len(found)}</KeyCount>"
    return f"<ListBucketResult>{count}{''.join(found)}</ListBucketResult>".encode()
