"""Part of the work of work.c, on Tornado, and a server that reloads as dev_server does."""

import asyncio
import statistics
import sys
import threading
import time

from tornado import autoreload, ioloop, web


async def repeat(count, schedule, each=lambda: None):
    """Has `schedule` arrange a call `count` times over, and returns the seconds for each."""
    done = asyncio.Event()

    def again(left):
        each()
        if left > 1:
            schedule(again, left - 1)
        else:
            done.set()

    began = time.monotonic()
    schedule(again, count)
    await done.wait()
    return (time.monotonic() - began) / count


async def turns(loop, count):
    return await repeat(int(count), loop.add_callback) * 1e9


async def wake(loop, count):
    answered = threading.Lock()
    answered.acquire()

    def keep_waking():
        began = time.monotonic()
        for _ in range(int(count)):
            loop.add_callback(answered.release)
            answered.acquire()
        return (time.monotonic() - began) / int(count) * 1e6

    return await loop.run_in_executor(None, keep_waking)


async def lateness(loop, count):
    delay, due, late = 250e-6, [], []

    def schedule(*call):
        due.append(time.monotonic() + delay)
        loop.call_later(delay, *call)

    await repeat(int(count), schedule, lambda: late.append(time.monotonic() - due[-1]))
    return statistics.median(late) * 1e6


async def drift(loop, count):
    done, ticks = asyncio.Event(), []

    def tick():
        ticks.append(time.monotonic())
        while time.monotonic() < ticks[-1] + 0.003:
            pass
        if len(ticks) == int(count):
            done.set()

    began = time.monotonic()
    ioloop.PeriodicCallback(tick, 10).start()
    await done.wait()
    return (ticks[-1] - began - len(ticks) * 0.01) * 1e3


async def serve(loop, port, path):
    with open(path, "rb") as file:
        page = file.read()

    class Page(web.RequestHandler):
        def get(self):
            self.write(page)

    web.Application([("/", Page)]).listen(int(port), "127.0.0.1")
    autoreload.watch(path)
    autoreload.start()
    print(f"listening on http://127.0.0.1:{port}/", flush=True)
    await asyncio.Event().wait()


async def main(name, *arguments):
    works = {work.__name__: work for work in (turns, wake, lateness, drift, serve)}
    print(await works[name](ioloop.IOLoop.current(), *arguments))


asyncio.run(main(*sys.argv[1:]))
