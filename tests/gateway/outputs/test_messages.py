import tracemalloc

from gateway.outputs.messages import payload_of


def test_a_queued_payload_holds_little_more_than_its_bytes():
    tracemalloc.start()
    payloads = [payload_of({"value": number}) for number in range(1000)]
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert payloads[7] == b'{"value":7}'
    assert held < 200 * len(payloads)
