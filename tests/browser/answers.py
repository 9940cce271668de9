"""answers.py CHECK: asks ts-view about the file "log", as the page does."""
import base64
import glob
import http.client
import json
import random
import re
import subprocess
import sys
import time
import urllib.parse

from server import served


class Server:
    def __init__(self, address):
        self.address = urllib.parse.urlsplit(address)
        self.await_edition(1)

    def get(self, path, headers={}, method="GET"):
        connection = http.client.HTTPConnection(self.address.netloc)
        connection.request(method, path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read()

    def ask(self, name, **parameters):
        query = urllib.parse.urlencode({key.rstrip("_"): value for key, value in parameters.items()})
        status, body = self.get(f"{self.address.path}{name}?{query}")
        assert status == 200, (name, parameters, body)
        return json.loads(body)

    def await_edition(self, edition):
        while self.ask("status")["edition"] < edition:
            time.sleep(0.02)


def guards():
    with served("log") as (address, process):
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", address)
        server = Server(address)
        own, port = server.address.path, server.address.port
        for host, status in ("localhost:9", 200), ("127.0.0.1", 200), ("example.test", 403), ("localhost.test", 403):
            assert server.get(own, {"Host": host})[0] == status, host
        for path in "/", "/facts", "/" + 32 * "0" + "/facts", own + "log", own + "../log", own[:-2] + "/":
            assert server.get(path)[0] == 404, path
        assert server.get(own + "facts", method="POST")[0] == 404
        for query in ("picture?from=5&to=5&columns=9", "picture?from=0&to=9&columns=99999",
                      "picture?from=0&to=9&columns=9&lanes=0-99999999999", "bar?engine=77&depth=0&time=1",
                      "budget?from=-1&to=x", "find?text=a"):
            assert server.get(own + query)[0] == 400, query
        with open("/proc/net/tcp") as sockets:
            assert re.findall(rf"(\w+):{port:04X} 0+:0000 0A", sockets.read()) == ["0100007F"]

        second = subprocess.run(f"ts-view --no-open --port {port} log", shell=True, capture_output=True, text=True)
        assert second.returncode == 1 and f"port {port} is in use" in second.stderr, second
        process.terminate()
        assert process.wait() == 0


def bars():
    """A bar is the same from a snapshot as from reading the whole log, which ts-report does."""
    subprocess.run("ts-report -o page.html log", shell=True, check=True)
    with open("page.html") as page:
        report = json.loads(re.search(r'id="data">(.*?)</script>', page.read())[1])
    choose = random.Random(1)
    with served("log") as (address, process):
        server = Server(address)
        assert server.ask("facts")["summary"] == report["summary"]
        known = report["timeline"]["bars"]
        for bar in choose.sample(known, min(len(known), 60)) + sorted(known, key=lambda each: each[1])[-10:]:
            start, length, engine, depth = bar[:4]
            found = server.ask("bar", engine=engine, depth=depth, time=start + choose.randrange(length))
            assert found == bar, (found, bar)


def summaries():
    """A summarised picture agrees with the exact budget, in all and in each of its columns."""
    with served("log") as (address, process):
        server = Server(address)
        facts = server.ask("facts")
        end, engines, columns = facts["summary"]["elapsed_ns"] // 8 * 8, len(facts["rows"]), 8
        picture = server.ask("picture", from_=0, to=end, columns=64 * columns, lanes=f"0-{engines - 1}")
        assert picture["resolution_ns"] != 0
        shares, count = base64.b64decode(picture["shares"][0]), len(picture["activities"])
        for part in range(columns):
            exact = server.ask("budget", from_=part * end // columns, to=(part + 1) * end // columns)
            assert sum(exact) == engines * end // columns
            for index, activity in enumerate(picture["activities"]):
                drawn = sum(shares[64 * part * count + index:64 * (part + 1) * count:count]) / 64 / 255
                assert abs(drawn - exact[activity] / sum(exact)) < 0.02, (part, activity)

        window = {"from_": end // 2, "to": end // 2 + end // 10}
        ours = server.ask("measures", **window)["summary"]
        command = f"ts-stat --json --from {window['from_']}ns --to {window['to']}ns log"
        theirs = json.loads(subprocess.check_output(command, shell=True))
        assert abs(ours["work_ns"] / theirs["work_ns"] - 1) < 0.02
        assert abs(ours["waits"][0]["wait"]["count"] - theirs["waits"][0]["wait"]["count"]) <= engines

        match = server.ask("find", text="HALF", time=0, order=0, back=0)
        assert match["text"] == "half is done"
        assert server.ask("find", text="half", time=end, order=0, back=1) == match
        assert server.ask("find", text="half", time=match["time"], order=match["order"], back=0) is None


def damage():
    """Wherever the index is damaged, it is built again."""
    def whole_picture(server):
        end = server.ask("facts")["summary"]["elapsed_ns"]
        return [server.get(f"{server.address.path}picture?from={start}&to={end}&columns=999&lanes=0")
                for start in range(0, end, end // 12)]

    with served("log") as (address, process):
        sound = whole_picture(Server(address))
    [index] = glob.glob("cache/tscope/*.index")
    for share in 0.0, 0.5, 1.0:
        with open(index, "r+b") as file:
            size = file.seek(0, 2)
            file.seek(int(share * 0.7 * size))
            file.write(b"x" * int(0.3 * size))
        with served("log") as (address, process):
            server = Server(address)
            if whole_picture(server) != sound:
                server.await_edition(2)
            assert whole_picture(server) == sound, share


def sources():
    """The log names each of these as a function's file, but for "unnamed"."""
    subprocess.run("mkdir work moved; cd work; echo a >a.c; echo b >unnamed; echo c >../secret; ln -s ../secret link;"
                   "mkfifo fifo; echo d >../moved/d.c", shell=True, check=True)
    for options, moved in ((), None), (("--source", "../moved"), "d\n"):
        with served("../log", "work", options) as (address, process):
            server = Server(address)
            for name in "a.c", "../../a.c":
                assert server.ask("source", file=name)["text"] == "a\n"
            for name in "../secret", "link", "fifo", "/etc/passwd", "/elsewhere/a.c":
                assert server.ask("source", file=name)["text"] is None, name
            assert server.ask("source", file="/elsewhere/d.c")["text"] == moved
            assert server.get(server.address.path + "source?file=unnamed")[0] == 404


def index():
    with served("log") as (address, process):
        Server(address)


globals()[sys.argv[1]]()
