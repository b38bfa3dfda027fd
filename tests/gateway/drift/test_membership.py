import pytest

from gateway.drift.membership import Membership

GROUPS = {"north": ["roof-1", "school-*"], "south": ["school-9", "shed[1]", "x?"], "late": ["roof-1", "x1"]}


@pytest.mark.parametrize(
    ("device", "group"),
    [
        ("roof-1", "north"),
        ("roof-10", ""),
        ("school-9", "north"),
        ("School-9", ""),
        ("shed[1]", "south"),
        ("shed1", ""),
        ("x1", "south"),
        ("x12", ""),
    ],
)
def test_the_first_matching_group_counts(device, group):
    assert Membership(GROUPS, 8).group_of(device) == group


def test_labels_survive_a_reordered_config():
    devices, groups = ["a", "b", "c"], {"one": ["a"], "two": ["b"]}
    labels = Membership(groups, 8).labels(devices).tolist()
    assert labels == Membership(dict(reversed(groups.items())), 8).labels(devices).tolist()
    assert len(set(labels)) == 3
