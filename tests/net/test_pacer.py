import asyncio
import time
from unittest.mock import Mock

from deepsift.net import pacer as module
from deepsift.net.pacer import Pacer


async def visit(pacer, log, name=0, host="a"):
    async with pacer.turn(host):
        log.append((name, +1, time.time()))
        await asyncio.sleep(0.01)
        log.append((name, -1, time.time()))


def visits(pacer, hosts):
    async def run():
        await asyncio.gather(*(visit(pacer, log, *pair) for pair in enumerate(hosts)))

    log = []
    asyncio.run(run())
    return log


def most_at_once(log):
    return max(sum(step for _, step, _ in log[:end]) for end in range(len(log)))


def test_the_gap_runs_from_end_to_start_in_order():
    log = visits(Pacer(0.02), "aaaa")
    assert [name for name, _, _ in log] == [0, 0, 1, 1, 2, 2, 3, 3]
    assert all(log[at + 1][2] - log[at][2] >= 0.019 for at in (1, 3, 5))


def test_four_at_once_without_a_gap_and_hosts_are_independent():
    assert most_at_once(visits(Pacer(0), "a" * 10)) == 4
    assert most_at_once(visits(Pacer(60), "abcdef")) == 6


def test_slow_down_only_raises():
    pacer = Pacer(0)
    pacer.slow_down("a", 0.01)
    pacer.slow_down("a", 0.001)
    assert (pacer.gap("a"), pacer.gap("b")) == (0.01, 0)
    assert most_at_once(visits(pacer, "aaa")) == 1


def test_the_interval_counts_how_long_a_host_takes(monkeypatch):
    async def slow_visit(pacer):
        async with pacer.turn("a"):
            clock.monotonic = lambda: 8

    for delay, interval in ((3, 3 + 8), (0, 8 / 4)):
        monkeypatch.setattr(module, "time", clock := Mock(time=time.time, monotonic=lambda: 0))
        asyncio.run(slow_visit(pacer := Pacer(delay)))
        assert (pacer.interval("a"), pacer.interval("b")) == (interval, delay)


def test_ready_at():
    pacer = Pacer(60)
    assert pacer.ready_at("a") <= time.time()
    ended = visits(pacer, "a")[-1][2]
    assert ended + 59.9 <= pacer.ready_at("a") <= time.time() + 60
    pacer.hold("a", ended + 600)
    pacer.hold("a", ended)
    assert pacer.ready_at("a") == ended + 600


def test_a_hold_reaches_those_already_waiting():
    async def run():
        pacer, log = Pacer(0.001), []
        async with pacer.turn("a"):
            waiting = asyncio.create_task(visit(pacer, log))
            await asyncio.sleep(0)
            pacer.hold("a", until := time.time() + 0.05)
        await waiting
        assert log[0][2] >= until

    asyncio.run(run())


def test_cancelled_requests_give_up_their_places():
    async def run():
        pacer, log = Pacer(0.001), []
        tasks = [asyncio.create_task(visit(pacer, log, name)) for name in range(4)]
        await asyncio.sleep(0)
        for task in tasks[:3]:
            task.cancel()
        await asyncio.wait_for(tasks[3], 10)
        assert [name for name, _, _ in log] == [0, 3, 3]

    asyncio.run(run())


def test_memory_is_bounded_and_what_matters_stays(monkeypatch):
    monkeypatch.setattr(module, "MAX_HOSTS", 20)

    async def run():
        pacer = Pacer(0)
        pacer.slow_down("slow", 5)
        pacer.hold("held", until := time.time() + 600)
        async with pacer.turn("busy"):
            for number in range(1000):
                async with pacer.turn(str(number)):
                    assert len(pacer._hosts) <= 21
            assert "busy" in pacer._hosts
        assert (pacer.gap("slow"), pacer.ready_at("held")) == (5, until)

    asyncio.run(run())
