"""The outputs of the build system, and the tools that it accepts."""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from support import BUILD, SOURCE, requires_no_sanitizer, run, skip_unless


def list_product_files():
    patterns = ["bin/quadrille", "lib/libquadrille_*.so", "lib/quadrille/*.so"]
    return [path for pattern in patterns for path in BUILD.glob(pattern)]


def read_cache_entry(build, name):
    match = re.search(rf"^{name}:\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE)
    return match and match.group(1)


def configure_with_nvcc(script, *options, status=0):
    """Configures a project that only selects its targets, with `script` as nvcc."""
    Path("nvcc").write_text(f"#!/bin/sh\n{script}\n")
    Path("nvcc").chmod(0o700)
    Path("CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 4.4)\nproject(Probe LANGUAGES CXX)\nset(QUADRILLE_LEVELS baseline)\n"
        f'include("{SOURCE}/cmake/QuadrilleTargets.cmake")\nmessage(STATUS "targets: ${{QUADRILLE_TARGETS}}.")\n'
    )
    environment = {name: value for name, value in os.environ.items() if name != "CUDAHOSTCXX"}
    options = [f"-DCMAKE_CUDA_COMPILER={Path('nvcc').resolve()}", "-DCMAKE_CUDA_ARCHITECTURES=90", *options]
    return run("-S", ".", "-B", "build", "-G", "Ninja", *options, program="cmake", env=environment, status=status)


def test_the_demo_builds_every_file_of_the_product():
    targets = re.search(r"--target (.*)", (SOURCE / "tools/demo").read_text()).group(1).split()
    commands = run("-C", BUILD, "-t", "commands", *targets, program="ninja")
    linked = set(re.findall(r" -o (\S+)", commands))
    all_outputs = set(re.findall(r" -o (\S+)", run("-C", BUILD, "-t", "commands", program="ninja")))
    product = {
        name for name in all_outputs if re.fullmatch(r"bin/quadrille|lib/(libquadrille_|quadrille/).*\.so", name)
    }
    assert ("lib/libquadrille_cuda.so" in product) == ("lib/quadrille/tracks.cuda.so" in product)
    assert "lib/libquadrille_hdf5.so" in product
    assert product <= linked
    assert not any(name.startswith("bin/test_") for name in linked)


def test_no_library_path_has_an_empty_entry():
    for path in list_product_files():
        search_path = re.search(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", run("-d", path, program="readelf")).group(1)
        assert "" not in search_path.split(":"), path


def test_the_portable_preset_has_code_for_every_gpu_and_ptx():
    presets = json.loads((SOURCE / "CMakePresets.json").read_text())["configurePresets"]
    portable = next(preset for preset in presets if preset["name"] == "portable")
    assert portable["cacheVariables"]["CMAKE_CUDA_ARCHITECTURES"].split(";") == ["75-real", "80-real", "90"]


@requires_no_sanitizer
def test_a_package_uses_the_compiler_libraries_that_it_contains():
    for component in ("Unspecified", "runtime"):
        run("--install", BUILD, "--prefix", "package", "--component", component, program="cmake")
    environment = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    libraries = run("package/bin/quadrille", program="ldd", env=environment)
    for name in ("libstdc++.so.6", "libgcc_s.so.1"):
        assert f"lib/quadrille/runtime/{name}" in libraries


def test_without_a_host_compiler_for_nvcc_the_build_is_for_the_cpu():
    script = "echo 'error: unsupported GNU version' >&2; exit 1"
    output = configure_with_nvcc(script, "-DQUADRILLE_CUDA=AUTO")
    assert "targets: baseline." in output
    assert "unsupported GNU version" in output
    assert "QUADRILLE_CUDA is on, but" in configure_with_nvcc(script, "-DQUADRILLE_CUDA=ON", status=1)


def test_a_host_compiler_that_nvcc_accepts_is_chosen():
    nvcc = read_cache_entry(BUILD, "CMAKE_CUDA_COMPILER")
    if not nvcc or not Path(nvcc).is_file():
        pytest.skip("this build has no CUDA")
    script = f'case "$*" in *-ccbin*) ;; *.cu\\ *|*.cu) exit 1;; esac; exec {nvcc} "$@"'
    assert "targets: baseline;cuda." in configure_with_nvcc(script, "-DQUADRILLE_CUDA=AUTO")
    assert read_cache_entry(Path("build"), "CMAKE_CUDA_HOST_COMPILER")


def test_the_vectorised_kernels_compile_for_armv9():
    compiler = shutil.which("aarch64-linux-gnu-g++")
    skip_unless(compiler, "aarch64-linux-gnu-g++ is not installed")
    highway = Path(read_cache_entry(BUILD, "hwy_DIR"))
    Path("hwy").symlink_to(
        next(parent / "include/hwy" for parent in highway.parents if (parent / "include/hwy").is_dir())
    )
    includes = [
        "-isystem",
        ".",
        f"-I{SOURCE}/framework/include",
        f"-I{SOURCE}/plugins/tracks",
        f"-I{SOURCE}/dataformats/pixel/include",
    ]
    for name in ("tracks/seeding/triplet_search.cpp", "raw_to_cluster/cluster_finder.cpp"):
        flags = ["-std=c++20", "-march=armv9-a", "-fopenmp-simd", "-fsyntax-only"]
        assert "error" not in run(*flags, *includes, SOURCE / "plugins" / name, program=compiler)
