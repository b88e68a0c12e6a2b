"""Saved steps and worker processes, on stand-in tasks."""

import multiprocessing
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
from study import stand_ins

from homophily.study import executors
from homophily.study.executors import open_executor
from homophily.study.steps import Steps, key_of
from homophily.support.errors import ConvergenceError, InputError


@pytest.fixture(scope="module")
def submit():
    with open_executor(None, 2) as found:
        yield found


def test_keys_tell_apart_whatever_differs():
    @dataclass
    class Box:
        content: object

    values = [
        *(np.zeros(4), np.zeros((2, 2)), np.zeros(4, int), np.zeros(0), np.array(["0"], object)),
        *(["ab", "c"], ["a", "bc"], [["a"], "bc"], [1, 2], [12], "12", 12, None),
        *({"a": 1, "b": 2}, {"b": 2, "a": 1}, Box(1), Box(2)),
    ]
    assert len({key_of(value) for value in values}) == len(values)
    matrix = np.arange(6.0).reshape(2, 3)
    assert key_of(matrix) == key_of(np.asfortranarray(matrix))


def test_a_rerun_does_only_what_changed_or_is_damaged(tmp_path, submit):
    arguments = {name: (np.arange(size),) for name, size in (("a", 2), ("b", 3), ("c", 4))}
    steps = Steps(tmp_path, submit)
    first, _ = steps.each("square", stand_ins.square, arguments)
    assert first["b"]["squares"].tolist() == [0, 1, 4] and first["b"]["threads"] == "1"

    damaged = tmp_path / f"square-{steps.record['square']['a']}.npz"
    damaged.write_bytes(damaged.read_bytes()[:100])
    again = Steps(tmp_path, submit)
    second, failed = again.each("square", stand_ins.square, {**arguments, "c": (np.arange(5),)})
    assert (again.reused, failed, list(second)) == (1, {}, ["a", "b", "c"])
    assert second["c"]["squares"][-1] == 16
    for name in "ab":
        np.testing.assert_equal(second[name], first[name])


def test_a_failing_task_loses_no_other_and_is_not_saved(tmp_path, submit):
    arguments = {"dies": ("dies",), "half": (2,), "stalls": ("stalls",), "zero": (0,), "quarter": (4,)}
    done, failed = Steps(tmp_path, submit).each("task", stand_ins.troubled, arguments)
    assert done == {"half": {"value": 0.5}, "quarter": {"value": 0.25}}
    assert "process was killed" in str(failed["dies"]) and "ZeroDivisionError" in str(failed["zero"])
    assert isinstance(failed["stalls"], ConvergenceError)
    assert len(list(tmp_path.iterdir())) == 2


def test_workers_end_with_a_study_that_is_killed(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        f"import sys; sys.path.append({str(Path(__file__).parents[1])!r})\n"
        "from homophily.study.executors import open_executor\nfrom study.stand_ins import wait_for\n"
        "with open_executor(None, 1) as submit:\n    submit(wait_for, 'started', 'never').result()\n"
    )
    started, deadline = tmp_path / "started", time.monotonic() + 120
    with subprocess.Popen([sys.executable, script], cwd=tmp_path) as study:
        while not (started.exists() and started.read_text()) and time.monotonic() < deadline:
            time.sleep(0.05)
        study.kill()
    deadline = time.monotonic() + 30
    while _is_running(int(started.read_text())):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_workers_end_with_a_study_that_is_not_yet_reaped(tmp_path):
    script = tmp_path / "waits.py"
    script.write_text(
        "import os, time\nfrom homophily.study.processes import Processes\n"
        "processes = Processes()\nprint(processes.call(os.getpid), flush=True)\ntime.sleep(120)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as study:
        worker = psutil.Process(int(study.stdout.readline()))
        study.terminate()
        try:
            study.communicate(timeout=30)  # Reaps only once the worker has closed its end of the pipe.
        except subprocess.TimeoutExpired:
            worker.kill()
            raise


def test_workers_import_from_the_path_of_the_study_and_not_from_the_current_folder(tmp_path):
    for folder in ("code", "data"):
        (tmp_path / folder).mkdir()
    (tmp_path / "data/random.py").write_text("open('imported', 'w').close()\n")
    (tmp_path / "code/tasks.py").write_text("def answer():\n    return 42\n")
    script = tmp_path / "code/main.py"
    script.write_text(
        "from tasks import answer\nfrom homophily.study.executors import open_executor\n"
        "with open_executor(None, 1) as submit:\n    print(submit(answer).result())\n"
    )
    done = subprocess.run([sys.executable, script], cwd=tmp_path / "data", capture_output=True, text=True, timeout=120)
    assert not (tmp_path / "data/imported").exists()
    assert (done.stdout, done.stderr) == ("42\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no named semaphores to leak.")
def test_a_stop_just_before_the_exit_leaks_no_semaphore():
    script = """
import os, threading, time
from loky.backend import queues, resource_tracker as tracker
from homophily.study import processes as module

feed, forget = queues.Queue._feed, tracker.unregister
# As on a busy machine, the queue's thread ends last, and is slow to clean up.
queues.Queue._feed = staticmethod(lambda *arguments: (feed(*arguments), time.sleep(0.1)))
tracker.unregister = lambda *arguments: (time.sleep(0.25 * threading.current_thread().daemon), forget(*arguments))
module._FEEDER_SECONDS = 30
processes = module.Processes()
processes.call(os.getpid)
processes.stop()
time.sleep(0.15)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_scheduler_that_does_not_answer_gets_one_message(monkeypatch):
    monkeypatch.setattr(executors, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), open_executor(address, None):
            pass


def test_an_empty_address_is_refused():
    with pytest.raises(InputError, match="address is empty"), open_executor(" ", None):
        pass


def test_a_daemon_process_can_run_tasks_as_a_dask_worker_must(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with open_executor(None, 1) as submit:
        assert submit(stand_ins.troubled, 2).result() == {"value": 0.5}
