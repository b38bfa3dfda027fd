"""A damaged file is read or refused, and never ends in a traceback."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.core.errors import UserError
from tests.rigs.colocations import read, tidy

CLEAN = tidy(days=0.25).to_csv(index=False, date_format="%d %b %Y %H:%M").encode()
SCRAPS = [*(bytes([code]) for code in b'\0\n\r\t ",;.:-+/e09Z\xff'), b"", b"99999999999999999999", b"inf", "٣".encode()]


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 30), st.sampled_from(SCRAPS)), max_size=5))
def test_any_damage(tmp_path_factory, edits):
    content, path = CLEAN, tmp_path_factory.getbasetemp() / "damaged.csv"
    for at, length, scrap in edits:
        content = content[:at] + scrap + content[at + length :]
    path.write_bytes(content)
    with suppress(UserError):
        table = read(path).table
        assert table["time"].is_monotonic_increasing
        assert table.iloc[:, 2:].abs().max().max() <= 1e12
