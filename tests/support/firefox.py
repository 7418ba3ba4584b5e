"""Debian's Firefox, which Playwright cannot drive, through its own Marionette protocol."""

import json
import socket
from contextlib import suppress

from . import eventually
from .servers import Process, free_port


class Firefox(Process):
    def __init__(self, program):
        super().__init__()
        self.command = [program, "--headless", "--marionette", "--profile", str(self.folder)]
        self.environment = {"HOME": str(self.folder)}
        settings = {
            "marionette.port": self.port,
            # Its own updates and reports go to a proxy that is not there. Loopback needs none.
            "network.proxy.type": 1,
            "network.proxy.ssl": "127.0.0.1",
            "network.proxy.ssl_port": free_port(),
            "network.proxy.http": "127.0.0.1",
            "network.proxy.http_port": free_port(),
            "network.proxy.failover_direct": False,
        }
        lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in settings.items())
        (self.folder / "user.js").write_text("\n".join(lines))

    def is_ready(self):
        with suppress(ConnectionError):
            self._stream = socket.create_connection(("127.0.0.1", self.port), 60).makefile("rwb")
            self._receive()
            return self._call("NewSession")

    def open(self, url):
        self._call("Navigate", url=url)

    def click(self, selector):
        code = "const found = document.querySelector(arguments[0]); found?.click(); return !!found"
        eventually(lambda: self._call("ExecuteScript", script=code, args=[selector])["value"])

    def text(self, selector):
        code = "return document.querySelector(arguments[0])?.textContent ?? ''"
        return self._call("ExecuteScript", script=code, args=[selector])["value"]

    def _call(self, command, **arguments):
        message = json.dumps([0, 1, f"WebDriver:{command}", arguments]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result

    def _receive(self):
        length = b""
        while (digit := self._stream.read(1)) not in (b":", b""):
            length += digit
        return json.loads(self._stream.read(int(length)))
