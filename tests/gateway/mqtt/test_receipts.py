import pytest

from gateway.mqtt.receipts import Receipts
from gateway.store.pace import SUSTAINED_SECONDS

TICK = 0.05


def simulate(receipts, *, window, per_second, seconds, start=0):
    """Play a broker with an in-flight window. Return the commits, and the longest queue in the second half."""
    queued, commits, longest, committed_at = 0.0, 0, 0, start
    for tick in range(round(seconds / TICK)):
        now, queued = start + tick * TICK, queued + per_second * TICK
        sent = min(int(queued), window - receipts.owed)
        receipts.unstored += range(sent)
        queued -= sent
        if receipts.window_is_full(now) or now - committed_at >= SUSTAINED_SECONDS:
            receipts.stored(0)
            receipts.release(0, now)
            commits, committed_at = commits + 1, now
        if tick * TICK > seconds / 2:
            longest = max(longest, int(queued))
    return commits, longest


def test_ids_are_released_in_order_once_stored_and_confirmed():
    receipts = Receipts(speaks_5=True)
    receipts.unstored += [7, 3]
    assert receipts.release(confirmed=99, now=0) == []
    receipts.stored(outputs=2)
    receipts.unstored.append(5)
    receipts.stored(outputs=3)
    assert [receipts.release(confirmed, 0) for confirmed in (1, 2, 3, 3)] == [[], [7, 3], [5], []]


def test_a_wide_window_spares_the_card():
    assert simulate(Receipts(speaks_5=True), window=8192, per_second=8.3, seconds=600) == (23, 0)


@pytest.mark.parametrize(("speaks_5", "window"), [(False, 20), (False, 10), (True, 32)])
def test_a_narrow_window_is_learned_and_then_holds_nothing_back(speaks_5, window):
    assert simulate(Receipts(speaks_5=speaks_5), window=window, per_second=8.3, seconds=300)[1] == 0


def test_a_window_that_was_overshot_is_learned_again():
    receipts = Receipts(speaks_5=False)
    simulate(receipts, window=500, per_second=9000, seconds=1)
    assert simulate(receipts, window=20, per_second=8.3, seconds=300, start=2)[1] == 0
