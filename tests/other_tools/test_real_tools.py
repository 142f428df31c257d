"""The manual's recipes under the real programs. Each test skips without its program.

MINMOVES_TOOLS_PYTHON may name another Python that has pyspark or datasets.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml

import minmoves
from manual import blocks_of, run_block
from processes import finished, namespaces
from support import ROOT, TESTS, solved_file, succeeds, write

pytestmark = pytest.mark.slow

PYTHON = os.environ.get("MINMOVES_TOOLS_PYTHON", sys.executable)
OFFLINE = {"HF_HUB_OFFLINE": "1", "HF_HOME": "cache", "SPARK_LOCAL_IP": "127.0.0.1"}
RAY_JOB = yaml.safe_load((ROOT / "configs" / "rayjob.yaml").read_text())


def run_the_recipe_for(module, more=""):
    asking = f"import importlib.util as u; assert u.find_spec({module!r})"
    if (
        not namespaces("n")
        or subprocess.run([PYTHON, "-c", asking], capture_output=True).returncode
    ):
        pytest.skip(f"needs {module}, and a network namespace")
    making, *others = blocks_of(ROOT / "docs" / "other-tools.md")
    run_block(making)
    (recipe,) = (block.code for block in others if f"from {module}" in block.code)
    finished(
        PYTHON, "-c", recipe + more, environment=OFFLINE | {"SPARK_LOCAL_HOSTNAME": "localhost"}
    )


def test_spark_reads_our_folders_and_we_read_its():
    values = ["é/ü %41", None, "日本"]
    write("odd.parquet", {"board": ["01/10", "00/01", "012/120"], "g": values})
    succeeds("solve", "odd.parquet", "--puzzle", "flood", "-o", "odd/", "--partition-by", "g")
    run_the_recipe_for(
        "pyspark",
        f"""
odd = spark.read.parquet("odd")
assert [row.g for row in odd.orderBy("input_row").collect()] == {values!r}
odd.select("board", "puzzle", "g", "input_row").write.partitionBy("g").parquet("theirs")
""",
    )
    again = solved_file("theirs").sort_by("input_row")
    assert (again["g"].to_pylist(), again["length"].to_pylist()) == (values, [2, 1, 3])
    assert len(solved_file("from-spark")) == 100


def test_hugging_face_loads_a_set_with_its_splits():
    run_the_recipe_for("datasets")


@pytest.mark.skipif(
    not (shutil.which("slurmctld") and os.getuid() == 0 and namespaces("n")),
    reason="needs Slurm, root and a network namespace",
)
def test_slurm_with_one_task_cancelled_and_submitted_again():
    boards = minmoves.generate("flood", size=(10, 10), count=200_000, seed=1)
    write("boards.parquet", boards)
    finished(sys.executable, TESTS / "other_tools" / "slurm_story.py")
    assert pq.read_table("out").select(boards.column_names).equals(boards)
    succeeds("verify", "out", "--engine", "inline")


def test_the_ray_job_has_a_token_a_version_and_a_tagged_image():
    cluster, dockerfile = RAY_JOB["spec"]["rayClusterSpec"], ROOT / "configs" / "Dockerfile"
    assert cluster["authOptions"] == {"mode": "token"}
    assert f"ray[default]=={cluster['rayVersion']}" in dockerfile.read_text()
    for group in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        (container,) = group["template"]["spec"]["containers"]
        assert container["image"].endswith(f":{minmoves.__version__}")


def test_the_ray_jobs_command_succeeds_with_a_bounded_row_and_may_be_repeated():
    write("boards/0.parquet", minmoves.generate("flood", size=(24, 24), count=1, seed=1))
    command = re.sub(r"s3://BUCKET/|--address \S+|--workers \S+", "", RAY_JOB["spec"]["entrypoint"])
    for _ in range(2):
        succeeds(*command.split()[1:], "--node-limit", 1)
    assert minmoves.status("answers")["counts"]["bounded"] == 1


def departures(value, schema, place=""):
    """Kubernetes drops a field that its schema does not know, so those count too."""
    kinds = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}
    if not isinstance(value, kinds.get(schema.get("type"), object)):
        yield f"{place} is no {schema['type']}"
    elif value not in schema.get("enum", [value]):
        yield f"{place} cannot be {value}"
    elif isinstance(value, list):
        for item in value:
            yield from departures(item, schema["items"], f"{place}[]")
    elif isinstance(value, dict) and place != ".metadata":
        yield from (
            f"{place} lacks {key}" for key in schema.get("required", ()) if key not in value
        )
        for key, item in value.items():
            own = schema.get("properties", {}).get(key, schema.get("additionalProperties"))
            yield from (
                departures(item, own, f"{place}.{key}") if own else [f"{place}.{key} is unknown"]
            )


@pytest.mark.skipif("KUBERAY_CRD" not in os.environ, reason="needs KubeRay's ray.io_rayjobs.yaml")
def test_the_ray_job_fits_kuberays_schema():
    versions = yaml.safe_load(Path(os.environ["KUBERAY_CRD"]).read_text())["spec"]["versions"]
    (schema,) = (each["schema"]["openAPIV3Schema"] for each in versions if each["name"] == "v1")
    assert list(departures(RAY_JOB, schema)) == []
    assert list(departures(RAY_JOB | {"spec": {"typo": 1}}, schema)) == [".spec.typo is unknown"]
