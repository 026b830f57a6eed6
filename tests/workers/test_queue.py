import asyncio
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from askance.errors import UserError
from askance.workers.queue import CRASHED, WorkQueue


@given(
    st.integers(1, 20),
    st.sets(st.integers(0, 19), max_size=4),
    st.integers(1, 3),
    st.integers(1, 5),
)
def test_every_item_ends_once_and_only_poison_is_given_up(items, poison, workers, width):
    async def worker(queue, number):
        async def lane(shift):
            while taken := await queue.take(shift):
                await asyncio.sleep(0)
                if taken[0] in poison:
                    raise MemoryError
                await queue.finish(shift, (taken[0], taken[1], None))

        while True:
            shift = await queue.join(number)
            try:
                async with asyncio.TaskGroup() as lanes:
                    for _ in range(width):
                        lanes.create_task(lane(shift))
            except ExceptionGroup:
                continue
            return

    async def drive():
        queue, ended = WorkQueue(60), []
        pool = asyncio.gather(*(worker(queue, number) for number in range(workers)))
        fresh = {number: bytes([number]) for number in range(items)}
        while len(ended) < items:
            ended += await queue.exchange(fresh)
            fresh = {}
        await queue.close()
        await pool
        return ended

    expected = [(n, None, CRASHED) if n in poison else (n, bytes([n]), None) for n in range(items)]
    assert Counter(asyncio.run(drive())) == Counter(expected)


def test_a_worker_that_cannot_load_its_model_stops_the_run():
    async def drive():
        queue = WorkQueue(60)
        for _ in range(4):
            await queue.join(0)
        return await queue.exchange({0: b""})

    assert isinstance(asyncio.run(drive()), UserError)
