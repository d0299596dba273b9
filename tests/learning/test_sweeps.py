import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from qrep_theory import QrepError
from qrep_theory.sweeps import sweep


def square(k):
    return k * k


def process_of(_task):
    return os.getpid()


def refuse_seven(k):
    if k == 7:
        raise QrepError("seven")
    return k * k


def test_answers_keep_their_order_wherever_they_run():
    expected = [k * k for k in range(50)]
    assert sweep(square, range(50), workers=2, seconds=9) == expected
    with ThreadPoolExecutor(3) as pool:
        assert sweep(square, range(50), executor=pool) == expected
    assert sweep(square, []) == []


def test_only_long_work_leaves_the_process():
    assert set(sweep(process_of, range(4), workers=2)) == {os.getpid()}
    assert os.getpid() not in sweep(process_of, range(4), workers=2, seconds=9)


def test_an_error_in_a_worker_comes_back():
    with pytest.raises(QrepError, match="seven"):
        sweep(refuse_seven, range(99), workers=2, seconds=9)


def test_a_dead_worker_is_reported():
    with pytest.raises(QrepError, match="a worker died"):
        sweep(os._exit, [1, 1], workers=2, seconds=9)


def test_a_checkpoint_resumes_even_after_a_torn_line(tmp_path):
    options = {"checkpoint": tmp_path / "sweep.jsonl", "identity": ["squares"], "workers": 1}
    with pytest.raises(QrepError, match="seven"):
        sweep(refuse_seven, range(10), **options)
    with open(options["checkpoint"], "a") as file:
        file.write("[7, 4")
    asked = []
    answers = sweep(lambda k: asked.append(k) or k * k, range(10), **options)
    assert answers == [k * k for k in range(10)] and asked == [7, 8, 9]
    assert sweep(refuse_seven, range(10), **options) == answers


def test_other_files_are_refused_and_left_alone(tmp_path):
    path = tmp_path / "sweep.jsonl"
    sweep(square, range(3), checkpoint=path, identity=1)
    with pytest.raises(QrepError, match=r"sweep\.jsonl: .* different sweep"):
        sweep(square, range(3), checkpoint=path, identity=2)
    path.write_text(path.read_text() + "[9, 1]\n")
    with pytest.raises(QrepError, match="line 5"):
        sweep(square, range(3), checkpoint=path, identity=1)
    path.write_text("my notes")
    with pytest.raises(QrepError, match="not a checkpoint"):
        sweep(square, range(3), checkpoint=path)
    assert path.read_text() == "my notes"


@pytest.mark.parametrize("options", [{"workers": 0}, {"workers": "2"}, {"executor": "dask"}])
def test_bad_options(options):
    with pytest.raises(QrepError, match="must be"):
        sweep(square, [1], **options)


@pytest.mark.skipif(sys.platform != "linux", reason="signals and fork")
def test_ctrl_c_ends_long_tasks_and_keeps_finished_ones(tmp_path):
    path = tmp_path / "sweep.jsonl"
    script = (
        "import signal, sys, time; from qrep_theory.sweeps import sweep\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sweep(time.sleep, [0, 60, 60], workers=2, seconds=9, checkpoint=sys.argv[1])"
    )
    child = subprocess.Popen([sys.executable, "-c", script, path], stderr=subprocess.PIPE)
    while child.poll() is None and not (path.exists() and "null" in path.read_text()):
        time.sleep(0.05)
    child.send_signal(signal.SIGINT)
    assert b"KeyboardInterrupt" in child.communicate(timeout=30)[1]
    assert path.read_text().endswith("[0, null]\n")
