"""Starting `posterity serve`, and calling it."""

import http.client
import json
import re
from contextlib import closing


class Server:
    def __init__(self, posterity, *args, env=None):
        self.process = posterity.start("serve", "--port", 0, *args, env=env)
        self.process.wait_until(lambda: "Serving" in self.process.output, "the server")
        self.url, port = re.search(r"(http://127\.0\.0\.1:(\d+))", self.process.output).groups()
        self.port = int(port)

    def send(self, path, body=None, headers=None):
        """The status, headers and body of the answer. A body that is not bytes is sent as JSON."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body)
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", path, content, headers or {})
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def get(self, path):
        return self._answer(path, None)

    def ask(self, call, **question):
        return self._answer(f"/api/{call}", question)

    def refusal(self, path, body=None, headers=None):
        """The status, and the field that is blamed."""
        status, _, content = self.send(path, body, headers)
        problem = json.loads(content)
        assert problem["error"].endswith((".", "?"))
        return status, problem["field"]

    def _answer(self, path, body):
        status, _, content = self.send(path, body)
        assert status == 200, (content, self.process.output)
        return json.loads(content)
