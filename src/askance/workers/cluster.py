"""A Ray Data pool of workers with one model each.

The data set has one row for each worker, which then draws images from a queue. So the pool
outlasts a wave, no worker waits for a batch's slowest image, and each result is stored as it ends.
"""

import asyncio
import logging
import math
import os
import pickle
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from importlib import import_module
from itertools import count, islice
from threading import Thread
from typing import Any

from askance.engines.base import Engine, Refused
from askance.engines.concurrency import for_each
from askance.engines.hosts import Host, Roles
from askance.errors import ServerDown, UnreadableImage, UserError
from askance.extras import extra
from askance.progress import say
from askance.workers.base import Here, Item, Result, Work
from askance.workers.queue import WorkQueue

PATIENCE = 1800
"""Seconds without a single worker before giving up."""
SILENCE = 30
AHEAD = 256
"""Items handed over for each worker: more than any keeps in flight."""


class Worker:
    def __init__(self, hosts: bytes, queue: Any) -> None:
        self._hosts, self._queue = hosts, queue
        self._job: tuple[int, Any] = -1, None

    def __call__(self, rows: dict[str, Any]) -> dict[str, Any]:
        import ray

        number = int(rows["worker"][0])
        Thread(target=self._beat, args=(number,), daemon=True).start()
        try:
            here = Here(pickle.loads(self._hosts))
            # More than once only if it was taken for dead.
            while shift := ray.get(self._queue.join.remote(number)):
                for_each(partial(self._lane, here, shift), range(here.width), here.width)
        except UnreadableImage as error:
            hint = "Every machine needs the images at the same paths."
            ray.get(self._queue.fail.remote(UserError(f"A worker cannot read {error}. {hint}")))
        except Exception as error:
            ray.get(self._queue.fail.remote(error))
        return rows

    def _beat(self, number: int) -> None:
        while True:
            self._queue.beat.remote(number)
            time.sleep(1)

    async def _lane(self, here: Here, shift: int, _: int) -> None:
        while taken := await self._queue.take.remote(shift):
            job, item = pickle.loads(taken[1])
            if job != self._job[0]:
                self._job = job, pickle.loads(await self._queue.work.remote())
            try:
                result, failure = pickle.dumps(await self._job[1](here.engines, item)), None
            except Refused as error:
                result, failure = b"", str(error)
            await self._queue.finish.remote(shift, (taken[0], result, failure))


class OnRay(ExitStack):
    def __init__(self, hosts: Roles[Host], address: str, workers: int | None) -> None:
        super().__init__()
        self._hosts, self._address, self._count = hosts, address, workers or 0
        self._numbers = count()
        self._pool: Future[None] = Future()
        self._staffed_at, self._warned = time.monotonic(), False

    def each(
        self,
        work: Work[Item, Result],
        items: Iterable[Item],
        done: Callable[[Item, Result], None],
        failed: Callable[[Item, str], None],
    ) -> None:
        queue, ray, job = self._queue, self._ray, next(self._numbers)
        ray.get(queue.set_work.remote(ray.cloudpickle.dumps(work)))
        numbered, pending = zip(self._numbers, items, strict=False), dict[int, Item]()
        while (fresh := dict(islice(numbered, AHEAD * self._count - len(pending)))) or pending:
            pending |= fresh
            packed = {number: pickle.dumps((job, item)) for number, item in fresh.items()}
            outcomes = ray.get(queue.exchange.remote(packed))
            if isinstance(outcomes, Exception):
                raise outcomes
            if not outcomes:
                self._watch()
            for number, result, failure in outcomes:
                if failure:
                    failed(pending.pop(number), failure)
                else:
                    done(pending.pop(number), pickle.loads(result))

    def _watch(self) -> None:
        """Ray waits for ever, and in silence, for machines that are taken or gone."""
        if self._pool.done():
            self._pool.result()
            raise RuntimeError("The Ray Data pool ended before its work did.")
        if self._ray.get(self._queue.is_staffed.remote()):
            self._staffed_at, self._warned = time.monotonic(), False
        elif (idle := time.monotonic() - self._staffed_at) > PATIENCE:
            raise ServerDown("Ray has found no room for a worker. Finished work is safe.")
        elif idle > 60 and not self._warned:
            say("Waiting for Ray to find room for a worker. Is another job using it?", "yellow")
            self._warned = True

    def once(self, work: Callable[[Roles[Engine]], Result]) -> Result:
        def refuse(_: None, reason: str) -> None:
            raise Refused(reason)

        results: list[Result] = []
        self.each(partial(_in_a_thread, work), [None], lambda _, r: results.append(r), refuse)
        return results[0]

    @cached_property
    def _ray(self) -> Any:
        ray = import_ray(self._address)
        if not ray.is_initialized():
            try:
                ray.init(
                    self._address,
                    include_dashboard=False,
                    logging_level=logging.ERROR,
                    log_to_driver=False,
                )
            except (ConnectionError, ValueError) as error:
                raise UserError(f"No Ray cluster answers at {self._address}: {error}") from None
            self.callback(ray.shutdown)
        return ray

    @cached_property
    def _queue(self) -> Any:
        """Starts the pool too."""
        ray, needs = self._ray, self._plan()
        here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
        options = {"num_cpus": 0, "label_selector": here, "max_concurrency": 10**6}
        queue = ray.remote(WorkQueue).options(**options).remote(SILENCE)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        rows = [{"worker": number} for number in range(self._count)]
        shifts = ray.data.from_items(rows, override_num_blocks=self._count).map_batches(
            Worker,
            batch_size=1,
            compute=ray.data.ActorPoolStrategy(size=self._count, max_tasks_in_flight_per_actor=1),
            fn_constructor_args=(pickle.dumps(self._hosts), queue),
            **needs,
        )

        def run() -> None:
            try:
                # The first worker to return ends the pool, since one on a lost node never would.
                shifts.take(1)
                self._pool.set_result(None)
            except Exception as error:
                self._pool.set_exception(error)

        def close() -> None:
            with suppress(Exception):  # The cluster may be what failed.
                ray.get(queue.close.remote(), timeout=10)
                self._pool.result(timeout=30)

        Thread(target=run, daemon=True).start()
        self.callback(close)
        return queue

    def _plan(self) -> dict[str, int]:
        """Settle the number of workers, and return what each one takes."""
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        gpus = sum(int(node.get("GPU", 0)) for node in nodes)
        cores = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1]
        self._count, room = self._count or gpus or len(cores), gpus or sum(cores)
        unit = "GPUs" if gpus else "cores"
        if not 0 < self._count <= room:
            raise UserError(f"The cluster has {room} {unit}: too few for {self._count} --workers.")
        each = 1 if gpus else max(1, min(cores) // math.ceil(self._count / len(cores)))
        say(f"Ray: {self._count} workers on {self._count * each} {unit}.")
        return {"num_gpus" if gpus else "num_cpus": each}


async def _in_a_thread(
    work: Callable[[Roles[Engine]], Result], engines: Roles[Engine], _: None
) -> Result:
    return await asyncio.to_thread(work, engines)


def import_ray(address: str) -> Any:
    if "://" in address:
        raise UserError("Ray Data needs the head's host:port, from a machine in the cluster.")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":  # Despite its name, this keeps Ray on the loopback address.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    ray = extra("ray", "--ray")
    import_module("ray.data")
    return ray
