"""Servers on loopback that keep what they are sent."""

import email
import email.policy
import json
import socketserver
import threading
from http.server import BaseHTTPRequestHandler


class Receiver(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.received, self.refused = [], []
        self.is_up = True
        self.reached, self.may_answer = threading.Event(), threading.Event()
        self.may_answer.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.may_answer.set()
        self.shutdown()
        self.server_close()

    @property
    def url(self):
        return f"json://{self.address}/hook/s3cret-token?rto=60"

    @property
    def titles(self):
        return [each["title"].removeprefix("Signoff: ") for each in self.received]


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_up = self.server.is_up
        self.server.reached.set()
        self.server.may_answer.wait()
        (self.server.received if is_up else self.server.refused).append(payload)
        self.send_response(200 if is_up else 503)
        self.end_headers()
        self.wfile.write(b"ok")

    def log_message(self, *_):
        pass


class Mailbox(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"QUIT"):
                self.wfile.write(b"221 bye\r\n")
                return
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                lines = iter(self.rfile.readline, b".\r\n")
                data = b"".join(each.removeprefix(b".") for each in lines)
                mail = email.message_from_bytes(data, policy=email.policy.default)
                self.server.received.append(mail)
            self.wfile.write(b"250 ok\r\n")
