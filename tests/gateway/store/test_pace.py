from itertools import pairwise

from gateway.store.pace import Pace


def pauses(busy):
    pace, commits = Pace(0), []
    for now in range(1000):
        if pace.is_due(now):
            pace.committed(now, wrote=busy(now))
            commits.append(now)
    return [later - earlier for earlier, later in pairwise(commits)]


def test_a_busy_gateway_starts_quickly_and_settles_at_the_sustained_rate():
    found = pauses(lambda now: True)
    assert (found[:5], found[-5:], max(found)) == ([2] * 5, [25] * 5, 25)


def test_a_quiet_gateway_never_holds_a_reading_back():
    assert set(pauses(lambda now: now % 60 == 0)) == {2}
