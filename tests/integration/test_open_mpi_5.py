"""Open MPI 5 from the prefix that QUADRILLE_OPEN_MPI_5 names. A build for version 4 runs with it too."""

import os
import re
from pathlib import Path

import pytest
from support import BUILD, PROGRAM, run, skip_unless


@pytest.mark.parametrize(
    ("options", "keeps_binding"),
    [([], False), (["--bind-to", "hwthread"], True), (["--use-hwthread-cpus", "--map-by", "slot:PE=1"], True)],
    ids=["default", "bind_to", "map_by"],
)
def test_only_the_default_binding_is_reset(options, keeps_binding):
    if not (BUILD / "lib/libquadrille_mpi.so").exists():
        pytest.skip("this build has no MPI")
    skip_unless("QUADRILLE_OPEN_MPI_5" in os.environ, "QUADRILLE_OPEN_MPI_5 is not set")
    prefix = Path(os.environ["QUADRILLE_OPEN_MPI_5"])
    job = [PROGRAM, "--backend", "cpu", "--maxEvents", 1, "--set", "source.pileup=0"]
    launch = ["--allow-run-as-root", "--mca", "btl", "self", "-x", f"LD_LIBRARY_PATH={prefix}/lib", "-n", 1, *options]

    def find_thread_count(output):
        return int(re.search(r"threads (\d+)", output).group(1))

    thread_count = find_thread_count(run(*launch, *job, "--mpi", program=prefix / "bin/mpirun"))
    assert thread_count == (1 if keeps_binding else find_thread_count(run(*job[1:])))
