"""The throughput and the memory of a batch.

    python -m benchmarks.batch throughput [--claims 1000] [--latency 0.2] [--concurrency 64]
    python -m benchmarks.batch memory [--rows 10000 100000]

`throughput` runs `argllm batch` against a loopback server in its own process, and compares the requests a
second with concurrency / latency. `memory` runs each size in a new process, on a model that answers at once,
and then once more on the finished output, which is what resuming costs.
"""

import argparse
import asyncio
import json
import multiprocessing
import resource
import subprocess
import sys
import tempfile
import time
import urllib.request
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

SPAWN = multiprocessing.get_context("spawn")


def write_claims(path, count):
    with path.open("w") as file:
        file.write("id,claim\n")
        file.writelines(f"c{n},Bridge number {n} is made of stone.\n" for n in range(count))


def completion(request, number):
    text, logprobs = f"Survey {number} says so.", None
    if request.get("logprobs"):
        # As many alternatives as a real server sends: the client pays to parse them.
        words = ["True", "For", "False", "Against", "Neither", "true", "for", "The", "It", "I"]
        top = [{"token": w, "logprob": -1.0 - n / 2, "bytes": list(w.encode())} for n, w in enumerate(words)]
        text, logprobs = "True", {"content": [top[0] | {"top_logprobs": top[: request["top_logprobs"]]}]}
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 100, "completion_tokens": 6, "total_tokens": 106}
    return {"id": "b", "model": "b", "choices": [choice | {"logprobs": logprobs}], "usage": usage}


def serve(latency, port_pipe):
    """POST is a chat completion. GET tells what the server has seen."""
    seen = {"requests": 0, "in_flight": 0, "peak": 0, "first": None, "last": None}

    async def answer(body):
        seen["first"] = seen["first"] or time.monotonic()
        seen["requests"] += 1
        seen["in_flight"] += 1
        seen["peak"] = max(seen["peak"], seen["in_flight"])
        reply = completion(json.loads(body), seen["requests"])
        await asyncio.sleep(latency)
        seen["in_flight"] -= 1
        seen["last"] = time.monotonic()
        return reply

    async def converse(reader, writer):
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                body = await reader.readexactly(
                    int(head.partition(b"content-length:")[2].split(b"\r")[0] or 0)
                )
                data = json.dumps(await answer(body) if body else seen).encode()
                start = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
                writer.write(start % len(data) + data)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def listen():
        server = await asyncio.start_server(converse, "127.0.0.1", 0, backlog=1024)
        port_pipe.send(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(listen())


def start_server(latency):
    ours, theirs = SPAWN.Pipe()
    SPAWN.Process(target=serve, args=(latency, theirs), daemon=True).start()
    return f"http://127.0.0.1:{ours.recv()}/v1"


def throughput(folder, options):
    url, claims = start_server(options.latency), folder / "claims.csv"
    write_claims(claims, options.claims)
    command = [sys.executable, "-c", "from argllm_graph.cli import main; main()", "batch", claims]
    command += ["-o", folder / "out.jsonl", "--model", "openai:bench", "--base-url", url]
    began = time.perf_counter()
    subprocess.run([*command, "--concurrency", str(options.concurrency)], check=True)
    whole, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    with urllib.request.urlopen(url) as reply:
        seen = json.load(reply)
    requests, allowed = seen["requests"], options.concurrency / options.latency
    print(f"{requests:,} requests, at most {seen['peak']} in flight; {allowed:.0f} a second are allowed")
    for name, seconds in (
        ("first request to last reply", seen["last"] - seen["first"]),
        ("whole command", whole),
    ):
        rate = requests / seconds
        print(f"  {name:<28}{seconds:7.1f} s {rate:7.0f} a second {rate / allowed:6.0%}")
    cpu = (used.ru_utime + used.ru_stime) / requests
    print(f"  client CPU, start-up included: {cpu * 1000:.2f} ms a request")


def instant_run(claims, output):
    from argllm_graph.batch import verify_file
    from argllm_graph.models import Choose, Reply

    class Instant:
        name, details = "instant", {}

        def ask(self, requests):
            return [
                Reply(probabilities=(1 / len(r.labels),) * len(r.labels))
                if isinstance(r, Choose)
                else Reply(f"Survey {n} says so.")
                for n, r in enumerate(requests)
            ]

    began = time.perf_counter()
    tally = verify_file(claims, output, Instant())
    assert tally.verdicts.total() == tally.rows, tally
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return peak, time.perf_counter() - began


def memory(folder, options):
    smallest = {}
    for rows in options.rows:
        claims, output = folder / f"{rows}.csv", folder / f"{rows}.jsonl"
        write_claims(claims, rows)
        for kind in ("run", "resume"):
            with ProcessPoolExecutor(1, SPAWN) as process:
                peak, seconds = process.submit(instant_run, claims, output).result()
            ratio = peak / smallest.setdefault(kind, peak)
            size = output.stat().st_size / rows
            print(
                f"{rows:>9,} rows {kind:<7}{peak:6.0f} MB {ratio:5.2f}x {seconds:7.1f} s {size:6.0f} B a row"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", nargs="?", choices=["throughput", "memory"], default="throughput")
    parser.add_argument("--claims", type=int, default=1000)
    parser.add_argument("--latency", type=float, default=0.2)
    parser.add_argument("--concurrency", type=int, default=64)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (memory if options.what == "memory" else throughput)(Path(folder), options)


if __name__ == "__main__":
    main()
