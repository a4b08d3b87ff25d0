import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from queue import Empty

import pytest
from kombu import Connection

from console.serving.broker import Folder
from tests.service import MANAGE


@pytest.fixture
def channel(tmp_path):
    return lambda: Connection(transport=Folder, transport_options={"folder": tmp_path}).channel()


def test_messages_come_in_order_from_their_own_queue(channel):
    writer, reader = channel(), channel()
    for number, queue in enumerate(["quick", "model", "quick"]):
        writer._put(queue, number)
    assert [reader._get("quick"), reader._get("quick"), reader._get("model")] == [0, 2, 1]
    with pytest.raises(Empty):
        reader._get("quick")


def test_readers_racing_a_writer_get_each_message_whole_and_once(channel):
    def write():
        writer = channel()
        for number in range(300):
            writer._put("quick", [number, "x" * 50_000])

    def read():
        reader, numbers = channel(), []
        while not writing.done() or reader._size("quick"):
            try:
                numbers.append(reader._get("quick")[0])
            except Empty:
                continue
        return numbers

    with ThreadPoolExecutor(3) as pool:
        writing = pool.submit(write)
        first, second = pool.submit(read), pool.submit(read)
    assert sorted(first.result() + second.result()) == list(range(300))


def test_a_file_cut_short_does_not_block_the_queue(channel, tmp_path):
    channel()._put("quick", "whole")
    (tmp_path / "quick" / "0-cut.json").write_text('{"bo')
    assert channel()._get("quick") == "whole"


def test_a_rediss_url_means_tls_with_a_checked_certificate():
    script = "from console.celery import app; print(app.connection_for_write().ssl)"
    env = os.environ | {"CELERY_BROKER_URL": "rediss://127.0.0.1:9/0"}
    assert "CERT_REQUIRED" in subprocess.check_output([*MANAGE, "shell", "-c", script], env=env, text=True)
