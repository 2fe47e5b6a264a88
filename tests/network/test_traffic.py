"""No command connects or resolves a name beyond loopback."""

import http.client
import re
import subprocess
import tempfile

import numpy as np
import pytest
from PIL import Image

import panodepth

# Ray's API server is the process that queries cloud metadata services. Tasks do not need it.
CLUSTER_SCRIPT = """
import sys, ray, ray._private.node
ray._private.node.Node.start_api_server = lambda *arguments, **options: None
context = ray.init("local", num_cpus=1, object_store_memory=80_000_000, _temp_dir=sys.argv[1])
print(context.address_info["address"], flush=True)
sys.stdin.read()
"""
PREDICT_SCRIPT = """
import sys, panodepth, panodepth.cli
panodepth.predict(f"{sys.argv[1]}/0.jpg")
options = ["-o", sys.argv[2], "--format", "png,npy,ply,laz,glb,plan"]
sys.exit(panodepth.cli.main(["predict", sys.argv[1], *options]))
"""
# It has no `__main__` check, and it imports Ray first.
LOCAL_JOB_SCRIPT = """
import sys, ray, panodepth
outcomes = list(panodepth.predict_many(sys.argv[1], sys.argv[2], ray="local", workers=1))
assert [outcome.status for outcome in outcomes] == ["done"] * 2
"""


@pytest.fixture
def input_directory(tmp_path, room_image):
    directory = tmp_path / "inputs"
    directory.mkdir()
    for index in range(2):
        rgb = np.roll(room_image[::8, ::8], shift=index, axis=1)
        Image.fromarray(rgb).save(directory / f"{index}.jpg")
    return directory


@pytest.fixture
def cluster_address(guard):
    guard.environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Listen on loopback only.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        tempfile.TemporaryDirectory() as directory,  # Ray's socket paths must be short.
        guard.start_python("-c", CLUSTER_SCRIPT, directory, **pipes) as cluster,
    ):
        yield cluster.stdout.readline().strip()


def assert_no_traffic(guard):
    assert guard.read_blocked_calls() == []
    # ONNX Runtime queues its telemetry here at once, but uploads it only after nine seconds.
    assert list(guard.home_directory.rglob(".onnxruntime")) == []


def test_prediction_and_batch_cause_no_traffic(guard, input_directory, tmp_path):
    guard.run_python("-c", PREDICT_SCRIPT, input_directory, tmp_path / "out")
    assert_no_traffic(guard)


def test_viewer_causes_no_traffic(guard, input_directory):
    command = ["-m", "panodepth", "view", input_directory / "0.jpg", "--port", 8491]
    with guard.start_python(*command, stdout=subprocess.PIPE) as viewer:
        try:
            port = re.search(r"127\.0\.0\.1:(\d+)", viewer.stdout.readline())[1]
            connection = http.client.HTTPConnection("127.0.0.1", int(port))
            connection.request("GET", "/")
            assert b"<html" in connection.getresponse().read()
            connection.close()
        finally:
            viewer.terminate()
    assert_no_traffic(guard)


def test_local_ray_job_causes_no_traffic(guard, input_directory, tmp_path):
    script = tmp_path / "job.py"
    script.write_text(LOCAL_JOB_SCRIPT)
    guard.run_python(script, input_directory, tmp_path / "out")
    assert_no_traffic(guard)


def test_cluster_job_causes_no_traffic(guard, cluster_address, input_directory, tmp_path):
    options = ["-o", tmp_path / "cluster", "--ray", cluster_address]
    guard.run_python("-m", "panodepth", "predict", input_directory, *options)
    assert_no_traffic(guard)
    list(panodepth.predict_many(input_directory, tmp_path / "threads"))
    for name in "0.depth.exr", "1.depth.exr":
        expected = (tmp_path / "threads" / name).read_bytes()
        assert (tmp_path / "cluster" / name).read_bytes() == expected
